"""The nodes' parameters, and the checks on their values. Needs no ROS."""

import math
from collections.abc import Mapping
from typing import Any

from ssl_bnp.arrays.geometry import MAX_CHANNELS, MicArray
from ssl_bnp.arrays.loading import FILE_FORMATS, load_array
from ssl_bnp.errors import InputError
from ssl_bnp.settings import LOCALIZER_SETTINGS, SAMPLE_RATE, Setting

Values = dict[str, Any]

ARRAY = Setting("array", "", f"a preset (see `ssl-bnp arrays`), {FILE_FORMATS}")
CHANNELS = Setting("channels", [], "the channel of each microphone, from 0, in place of the array's own")
DEVICE = Setting("device", "", "part of an input's name, or its number (see `ssl-bnp devices`)")
DEVICE_RATE = Setting(SAMPLE_RATE.name, 0, "at which to open the device; 0 takes the array's", "Hz", limits=(0, 192000))
FILE = Setting("file", "", "an audio file to play at its real pace, in place of a device")
LOOP = Setting("loop", False, "start again at the end")
WAIT_FOR = Setting("wait_for", "", "the node that must subscribe to audio before a file or scene plays; empty: any")
FRAME_ID = Setting("frame_id", "microphone_array", "the array's frame in TF")
FRAME_DURATION = Setting("frame_duration", 0.064, "audio in one message", "s", limits=(0.004, 0.256))
MONO_CHANNEL = Setting(
    "mono_channel", -1, "the channel to publish on audio_mono, or -1 for none", limits=(-1, MAX_CHANNELS - 1)
)
IGNORED_SECTORS = Setting(
    "ignored_sectors_deg", [], "from, to, from, to...: counter-clockwise azimuths that hold no talker", "deg"
)
FIXED_FRAME = Setting("fixed_frame", "", "the TF frame, such as odom, in which talkers stay as the array moves")
SEPARATE = Setting("separate", False, "publish each talker's own voice")
LEADING_VOICE_TOPIC = Setting(
    "leading_voice_topic", "leading_voice", "where a recogniser takes the leading speaker's voice; needs separate"
)
MAX_DELAY = Setting(
    "max_delay", 0.5, "drop audio that has waited this long for the CPU; 0 keeps it", "s", limits=(0.0, 10.0)
)
MUTE_TIMEOUT = Setting(
    "mute_timeout", 5.0, "for which robot_speaking stays true once its publisher is gone", "s", limits=(1.0, 3600.0)
)
BAG = Setting("bag", "", "the bag's folder, or its .mcap or .db3 file")
TOPIC = Setting("topic", "", "the audio's topic, where the bag has several")
RATE = Setting("rate", 1.0, "times the real pace; 0 is as fast as localization goes", limits=(0.0, 1000.0))
PLAY_TF = Setting("play_tf", True, "publish the array's recorded pose on /tf")
SCENE = Setting("scene", "meeting", "a shipped scene or a scene file")
SEED = Setting("seed", -1, "in place of the scene's own; -1 keeps it", limits=(-1, 2**31 - 1))
ID_PREFIX = Setting("id_prefix", "v", "the letters before a speaker's id in a voice's id")

_SOURCE = (ARRAY, LOOP, WAIT_FOR, FRAME_ID, FRAME_DURATION, MONO_CHANNEL)
PARAMETERS = {
    "capture": (*_SOURCE, CHANNELS, DEVICE, DEVICE_RATE, FILE),
    "localization": (
        ARRAY,
        CHANNELS,
        *LOCALIZER_SETTINGS,
        IGNORED_SECTORS,
        FIXED_FRAME,
        SEPARATE,
        LEADING_VOICE_TOPIC,
        MAX_DELAY,
        MUTE_TIMEOUT,
    ),
    "replay": (BAG, TOPIC, RATE, LOOP, FRAME_ID, FIXED_FRAME, PLAY_TF),
    "simulator": (*_SOURCE, SCENE, SEED),
    "voices": (ID_PREFIX,),
}

_KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    list: "a list of numbers",
}


def checked(setting: Setting, value: Any) -> Any:
    """`value` in the type of the default. As people type them, 30 is also 30.0, and 2 a device's name."""
    kind = type(setting.default)
    if type(value) is int and kind in (float, str):
        value = kind(value)
    elif kind is list and hasattr(value, "tolist"):
        value = value.tolist()
    if type(value) is not kind or (kind is list and not all(type(v) in (int, float) for v in value)):
        raise InputError(f"{setting.name} must be {_KINDS[kind]}, not {value!r:.60}")
    return setting.check(value.lower() if setting.choices else value)


def chosen_array(values: Mapping[str, Any], otherwise: MicArray | None = None) -> MicArray | None:
    """The array that the parameters name, with their channels."""
    array = values[ARRAY.name] or otherwise
    return load_array(array, channels=values[CHANNELS.name] or None) if array else None


def localizer_options(values: Mapping[str, Any]) -> dict[str, Any]:
    """Keywords for `Localizer`."""
    edges = values[IGNORED_SECTORS.name]
    if len(edges) % 2 or not all(abs(edge) <= 360 for edge in edges):
        raise InputError(f"{IGNORED_SECTORS.name} must be pairs of angles from -360 to 360, not {edges!r:.60}")
    radians = [math.radians(edge) for edge in edges]
    options = {setting.name: values[setting.name] for setting in (*LOCALIZER_SETTINGS, SEPARATE)}
    return options | {"ignored_sectors": list(zip(radians[::2], radians[1::2]))}
