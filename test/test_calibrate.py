import numpy as np
import pytest
import soundfile
from commands import refusal, run
from rooms import recording
from scipy.spatial.transform import Rotation

from ssl_bnp import InputError, load_array, localize
from ssl_bnp.angles import unit_vectors
from ssl_bnp.arrays.loading import preset_names
from ssl_bnp.diagnosis.calibration import calibrate
from ssl_bnp.diagnosis.waves import dimensions

CUBE = 0.05 * np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])


def mounted(microphones, degrees, mirrored=False):
    return Rotation.from_euler("z", degrees, degrees=True).apply(microphones * [1, -1 if mirrored else 1, 1])


def leads(microphones, azimuth, elevation=0):
    return (microphones - microphones.mean(axis=0)) @ unit_vectors(*np.radians([azimuth, elevation]))


@pytest.mark.parametrize("name", preset_names())
def test_any_order_turn_and_mirroring_is_recovered(name):
    rng, stated = np.random.default_rng(0), load_array(name).microphones
    stated = stated - stated.mean(axis=0)  # sound does not show where the origin is
    for mirrored in (False, True):
        turn = 0 if dimensions(stated) == 1 else rng.uniform(-180, 180)
        truth = rng.permutation(mounted(stated, turn, mirrored))
        # The user stands a little off, one way and then the other, and above the array.
        heard = (leads(truth, azimuth, 25) + rng.normal(0, 0.0005, len(truth)) for azimuth in (-7, 97))
        found = calibrate(load_array(stated), *heard).array
        np.testing.assert_allclose(found.microphones, truth[list(found.channels)], atol=0.003)


@pytest.mark.parametrize("stated", [load_array("respeaker_usb").microphones, CUBE])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_turn_is_told_as_a_turn(stated, mirrored):
    truth = mounted(stated, 100, mirrored)
    result = calibrate(load_array(stated), leads(truth, 0), leads(truth, 90))
    assert (round(np.degrees(result.rotation)), result.mirrored, result.reordered) == (100, mirrored, False)


@pytest.mark.parametrize(
    ("stated", "truth", "sides", "reason"),
    [
        ("respeaker_6mic", lambda m: m, (0, 5), "one direction"),
        ("respeaker_6mic", lambda m: m, (0, 170), "apart, not 90"),
        ("respeaker_6mic", lambda m: 2 * m, (0, 90), "2.0 times"),
        ("minidsp_uma16", lambda m: m[:, ::-1], (0, 90), "upright"),
        ("matrix_creator", lambda m: load_array("matrix_voice").microphones, (0, 90), "no order"),
        ("kinect_v1", lambda m: mounted(m, 80), (0, 90), "across the robot"),
        (CUBE, lambda m: m[[2, 1, 0, 3, 4, 5, 6, 7]], (0, 90), "above others"),
    ],
)
def test_what_does_not_fit_is_refused(stated, truth, sides, reason):
    array = load_array(stated)
    with pytest.raises(InputError, match=reason):
        calibrate(array, *(leads(truth(array.microphones), side) for side in sides))


@pytest.mark.parametrize(("name", "turn"), [("respeaker_usb", 37), ("minidsp_uma8", -115), ("kinect_v1", 0)])
def test_the_written_file_gives_right_directions(tmp_path, name, turn):
    stated = load_array(name)
    truth = np.random.default_rng(1).permutation(mounted(stated.microphones, turn, mirrored=True))

    def take(azimuth, seed):
        audio = np.zeros((48000, stated.device_channels))
        audio[:, stated.channels] = recording(truth, [azimuth], seconds=3, rt60=0.35, snr=20, seed=seed)
        return audio

    soundfile.write(tmp_path / "front.wav", take(0, 0), 16000)
    soundfile.write(tmp_path / "left.wav", take(90, 3), 16000)
    output = tmp_path / "robot.yaml"
    command = (
        "calibrate",
        output,
        "--array",
        name,
        "--front",
        tmp_path / "front.wav",
        "--left",
        tmp_path / "left.wav",
    )
    assert run(*command).status == 0
    assert np.degrees(localize(take(-40, 6), 16000, output).speakers[0].azimuth) == pytest.approx(-40, abs=5)
    assert "--overwrite" in refusal(*command)


def test_no_file_is_written_from_bad_takes(tmp_path):
    path, output = tmp_path / "a.wav", tmp_path / "robot.yaml"
    command = ("calibrate", output, "--array", "respeaker_usb", "--front", path, "--left", path)
    soundfile.write(path, recording("respeaker_usb", []), 16000)
    assert "no clear speech came from the front" in refusal(*command)
    soundfile.write(path, recording("respeaker_usb", [0]) * [1, 1, 0, 1, 1, 1], 16000)
    assert "channel 2: silent" in refusal(*command)
    assert "both --front and --left" in refusal(*command[:-2])
    assert not output.exists()
