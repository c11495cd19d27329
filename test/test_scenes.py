import numpy as np
import pytest
from scene_files import ARRAY, TALKER, write_scene

from ssl_bnp import InputError
from ssl_bnp.simulation.scenes import load_scene


def talker(**changes):
    return {"talkers": [TALKER, TALKER | changes]}


def walker(*stops):
    return talker(position=None, path=[{"time": time, "position": point} for time, point in stops])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (talker(position=[7, 3, 1]), r"line \d+: talkers\[1\].position: .*outside the room.*\[6, 5, 3\]"),
        (talker(position=[4, 3, 0]), r"talkers\[1\].position: .*in a wall"),
        (talker(position=[4, 3]), r"talkers\[1\].position: .*3 numbers"),
        (talker(position=[3, 2, 1.25]), r"talkers\[1\].position: .*0.1 m of a microphone"),
        (talker(position=None), r"talkers\[1\]: position or path is missing"),
        (talker(path=[]), r"talkers\[1\].path: .*not both"),
        (walker(), r"talkers\[1\].path: is empty"),
        (walker((0, [2, 2, 1.2]), (1, [4, 2, 1.2])), r"path\[1\].position: .*of a microphone"),
        (walker((1, [2, 3, 1]), (1, [4, 3, 1])), r"path\[1\].time: must be later"),
        (talker(when=[[0, 1], [0.5, 2]]), r"when\[1\]: starts before"),
        (talker(when=[1, 0.5]), r"when: .*end after"),
        (talker(when=[1, 3]), r"when\[1\]: must be from 0 to 2"),
        (talker(speech="jonh"), r"talkers\[1\].speech: .*did you mean john"),
        (talker(speech="gone.wav"), r"talkers\[1\].speech: there is no file"),
        (talker(postion=[1, 1, 1]), "did you mean position"),
        ({"room": {"size": [6, 5, 3], "rt60": 0.05}}, "room.rt60: .*at least 0.12 s"),
        ({"room": {"size": [50, 1.5, 1.5], "rt60": 0.1}}, "room.rt60: .*at least 0.15 s"),
        ({"room": {"size": [6, 5, 3], "rt60": 300}}, "room.rt60: must be from 0 to 3"),
        ({"room": {"size": [6000, 5000, 3000], "rt60": 0}}, r"room.size\[0\]: must be from 1 to 50"),
        ({"array": ARRAY | {"position": [5.99, 2, 1]}}, "array.position: a microphone is outside"),
        ({"array": ARRAY | {"model": "respeaker_ubs"}}, "array.model: .*did you mean respeaker_usb"),
        ({"array": ARRAY | {"model": [[0, 0, 0], [32, 0, 0]]}}, "array.model: .*millimetres"),
        ({"noises": [{"sound": "fan"}]}, r"noises\[0\]: snr is missing"),
        ({"duration": 1e9}, "duration: must be from 0.5 to 3600"),
        ({"talkers": [dict(TALKER) for _ in range(17)]}, "talkers: 17 .*limit of 16"),
        ({"sample_rate": 8000}, "sample_rate"),
        ({"seed": -1}, "seed"),
        (
            {
                "room": {"size": [6, 5, 3], "rt60": 3},
                "array": ARRAY | {"model": "minidsp_uma16"},
                "talkers": [TALKER] * 16,
                "sample_rate": 96000,
            },
            "over the limit",
        ),
    ],
)
def test_an_impossible_scene_names_the_field(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load_scene(write_scene(tmp_path, **changes))


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(InputError, match="did you mean meeting"):
        load_scene("meetnig")


def test_a_scene_as_people_type_it(tmp_path):
    text = (
        "\ufeffDuration: 2e0\r\nROOM:\r\n\tSize: [6, 5, 3]\r\n\tRT60: .3\r\nSample-Rate: 48000\r\n"
        "array: {model: ReSpeaker-USB, position: [3, 2, 1]}\r\nnoises:\r\n"
        "talkers:\r\n\t- {speech: John Low, position: [4, 3, 1], when: [0, 1]}\r\n"
    )
    (tmp_path / "my scene.YML").write_bytes(text.encode())
    scene = load_scene(tmp_path / "my scene.YML")
    assert (scene.duration, scene.rt60, scene.sample_rate, scene.array.name) == (
        2,
        0.3,
        48000,
        "respeaker_usb",
    )
    assert (scene.talkers[0].sound, scene.talkers[0].spans.tolist(), scene.noises) == (
        "john_low",
        [[0, 1]],
        (),
    )


def test_files_are_found_beside_the_scene_and_the_caller_can_swap_the_array(tmp_path):
    (tmp_path / "pair.yaml").write_text("microphones: [[0, -0.1, 0], [0, 0.1, 0]]")
    path = write_scene(tmp_path, array=ARRAY | {"model": "pair.yaml", "rotation": [0, 0, 90]}, seed=3)
    assert np.allclose(load_scene(path).microphones, [[3.1, 2, 1.2], [2.9, 2, 1.2]])
    swapped = load_scene(path, array="matrix_creator", seed=0)
    assert (len(swapped.microphones), swapped.sample_rate, swapped.seed) == (8, 48000, 0)
