"""A small scene file to vary."""

import yaml

TALKER = {"speech": "john", "position": [4, 3, 1.2]}
ARRAY = {"model": "dma_paper", "position": [3, 2, 1.2]}
SCENE = {"duration": 2, "room": {"size": [6, 5, 3], "rt60": 0}, "array": ARRAY, "talkers": [TALKER]}
MOTOR = {"sound": "motor", "on_array": [0, 0.3, -0.3], "snr": 10}


def driving(*stops):
    """The array on a path; each stop is a time, a position and a yaw, of which either may be None."""
    path = [{"time": t, "position": p, "rotation": None if yaw is None else [0, 0, yaw]} for t, p, yaw in stops]
    return {"array": {"model": ARRAY["model"], "path": path}}


DRIVE = driving((0, [3, 2, 1.2], 0), (2, [5, 2, 1.2], 90))


def write_scene(folder, **changes):
    """By default, one talker at 45 degrees in a room without echoes."""
    path = folder / "scene.yaml"
    path.write_text(yaml.safe_dump(SCENE | changes))
    return path
