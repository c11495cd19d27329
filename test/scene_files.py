"""A small scene file to vary."""

import yaml

TALKER = {"speech": "john", "position": [4, 3, 1.2]}
ARRAY = {"model": "dma_paper", "position": [3, 2, 1.2]}
SCENE = {"duration": 2, "room": {"size": [6, 5, 3], "rt60": 0}, "array": ARRAY, "talkers": [TALKER]}


def write_scene(folder, **changes):
    """By default, one talker at 45 degrees in a room without echoes."""
    path = folder / "scene.yaml"
    path.write_text(yaml.safe_dump(SCENE | changes))
    return path
