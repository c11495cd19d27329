import pytest
from rooms import CROSS, ring

from ssl_bnp import InputError
from ssl_bnp.io.devices import Device, choose_input

LAPTOP = Device(0, "HDA Intel PCH: ALC257 Analog (hw:0,0)", 2, 44100)
USB = Device(1, "ReSpeaker 4 Mic Array (UAC1.0): USB Audio (hw:1,0)", 6, 16000)
TWIN = Device(2, "ReSpeaker 4 Mic Array (UAC1.0): USB Audio (hw:2,0)", 6, 16000)
INTERFACE = Device(3, "UMC404HD 192k: USB Audio (hw:3,0)", 4, 44100)
MIXERS = [Device(8, "sysdefault", 128, 48000), Device(9, "default", 32, 44100)]


@pytest.mark.parametrize(
    ("device", "array", "expected"),
    [
        (None, None, (USB, 6, 16000)),
        ("respeaker", None, (USB, 6, 16000)),
        ("1", None, (USB, 6, 16000)),
        (None, "respeaker_usb", (USB, 6, 16000)),
        (None, CROSS, (INTERFACE, 4, 44100)),
        ("default", "respeaker_usb", (MIXERS[1], 6, 16000)),
    ],
)
def test_what_is_left_out_is_worked_out(device, array, expected):
    chosen = choose_input([LAPTOP, USB, INTERFACE, *MIXERS], device, array)
    assert (chosen.device, chosen.channels, chosen.sample_rate) == expected


@pytest.mark.parametrize(
    ("name", "channels", "preset"),
    [
        ("micArray RAW SPK", 8, "minidsp_uma8"),
        ("nanoSHARC micArray16 UAC2.0", 16, "minidsp_uma16"),
        ("UMA16v2", 16, "minidsp_uma16"),
        ("reSpeaker XVF3800 4-Mic Array", 6, "respeaker_xvf3800"),
        ("reSpeaker Flex XVF3800 L16K6Ch", 6, "respeaker_flex_linear"),
        ("reSpeaker Flex XVF3800 C16K6Ch", 6, "respeaker_flex_circular"),
    ],
)
def test_a_name_and_its_preset_find_each_other(name, channels, preset):
    device = Device(4, f"{name}: USB Audio (hw:4,0)", channels, 48000)
    assert choose_input([LAPTOP, device]).array.name == preset
    assert choose_input([LAPTOP, USB, device], None, preset).device == device


def test_a_replugged_device_is_found_under_its_new_number():
    assert choose_input([LAPTOP, TWIN], USB.lasting_name).device == TWIN
    assert choose_input([USB, TWIN], "hw:2,0").device == TWIN


def test_chosen_channels_open_the_whole_device():
    assert choose_input([USB], "1", CROSS, channels=[1, 2, 3, 4]).channels == 6


@pytest.mark.parametrize(
    ("devices", "device", "array", "reason"),
    [
        ([LAPTOP], None, None, "no input is a known array.*ALC257"),
        ([LAPTOP], "umc", CROSS, "no input has 'umc'.*ALC257"),
        ([LAPTOP, *MIXERS], None, ring(32), "give the device option"),
        ([USB, TWIN], None, None, "several inputs.*hw:1,0.*hw:2,0"),
        ([INTERFACE], "3", None, "matches no preset"),
        ([Device(0, "MATRIXIO-SOUND: - (hw:2,0)", 8, 44100)], None, None, "matrix_creator or matrix_voice"),
        ([Device(0, USB.name, 1, 16000)], None, None, "has 1 channel, .* 6-channel firmware"),
        ([Device(0, "ReSpeaker MicArray UAC2.0: USB Audio (hw:1,0)", 8, 16000)], None, None, "give the array"),
        ([Device(0, "XVF3800 Voice Processor: USB Audio (hw:1,0)", 6, 16000)], "0", None, "matches no preset"),
        ([Device(0, "reSpeaker Flex XVF3800 L16K6Ch", 6, 16000)], None, "respeaker_xvf3800", "no input has"),
        ([Device(0, "reSpeaker Flex XVF3800 L48K2Ch", 2, 48000)], None, None, "has 2 channels, .*l16k6ch"),
        ([Device(0, "miniDSP VocalFusion Spk (UAC2.0: USB Audio", 2, 48000)], None, None, "RAW firmware"),
        ([USB], "1", CROSS, "has 6 channels, .* channels option"),
    ],
)
def test_nothing_is_guessed(devices, device, array, reason):
    with pytest.raises(InputError, match=reason):
        choose_input(devices, device, array)
