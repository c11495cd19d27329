import numpy as np
import pytest
from scene_files import ARRAY, DRIVE, MOTOR, TALKER, driving, write_scene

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
        ({"array": {"model": "dma_paper"}}, "array: position or path is missing"),
        (driving(), "array.path: is empty"),
        (driving((0, None, 90)), r"array.path\[0\]: position is missing"),
        ({"array": ARRAY | DRIVE["array"]}, r"array.path\[0\].position: .*array.position, not both"),
        (driving((1, [3, 2, 1], 0), (1, None, 9)), r"array.path\[1\].time: must be later"),
        (driving((0, [3, 2, 1], 0), (2, [6, 2, 1], 0)), r"array.path\[1\]: a microphone is outside"),
        (driving((0, [3, 2, 1], 0), (0.1, [5, 2, 1], 0)), r"array.path\[1\]: .*20 m/s"),
        (driving((0, [3, 2, 1], 0), (0.1, None, 90)), r"array.path\[1\]: .*900 degrees a second"),
        (driving((0.5, [3, 3, 1.2], 0), (2, [5, 3, 1.2], 0)), r"talkers\[0\].position: .*microphone.*from 0.5 s"),
        (DRIVE | walker((0, [4, 1, 1.2]), (2, [4, 3, 1.2])), r"talkers\[1\].path\[1\].position: .*microphone"),
        ({"noises": [MOTOR | {"when": "moving"}]}, r"noises\[0\].when: the array never moves"),
        (talker(when="always"), r"when: expected \[start, end\]"),
        ({"noises": [MOTOR | {"position": [1, 1, 1]}]}, "position or on_array, not both"),
        ({"noises": [MOTOR | {"on_array": [0, 0, 0]}]}, "on_array: .*0.1 m of a microphone"),
        (driving((0, [3, 0.2, 1], 0), (2, None, 360)) | {"noises": [MOTOR]}, "on_array: .*outside the room"),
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


def test_a_walker_may_cross_the_arrays_path_at_another_time(tmp_path):
    scene = load_scene(write_scene(tmp_path, **DRIVE, **walker((0, [3.3, 1, 1.2]), (2, [3.3, 3, 1.2]))))
    assert scene.talkers[1].position_at(1) == pytest.approx(scene.route.pose_at(0.3).position)


def test_a_stop_keeps_what_it_leaves_out_and_a_motor_runs_while_the_array_moves(tmp_path):
    stops = (0.2, [3, 2, 1], 90), (0.6, [2, 2, 1], None), (1, None, 270), (1.5, None, None), (1.9, [2, 1, 1], None)
    scene = load_scene(write_scene(tmp_path, **driving(*stops), noises=[MOTOR | {"when": "Moving"}]))
    assert scene.noises[0].spans.tolist() == [[0.2, 1], [1.5, 1.9]]
    for time, ahead in (0, [3, 3, 1]), (0.4, [2.5, 3, 1]), (0.8, [1, 2, 1]), (2, [2, 0, 1]):
        assert scene.route.pose_at(time).place(np.array([1, 0, 0])) == pytest.approx(ahead)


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
