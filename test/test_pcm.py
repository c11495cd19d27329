from array import array
from types import SimpleNamespace as Message

import numpy as np
import pytest

from ssl_bnp import InputError, load_array
from ssl_bnp.io.pcm import MAX_FRAME_VALUES, SECOND, Decoder


def header(seconds):
    return Message(stamp=Message(sec=seconds, nanosec=0), frame_id="mics")


def ours(data=(0.0,) * 640, **fields):
    usual = {"header": header(5), "stream_id": 3, "first_sample": 0, "sample_rate": 16000, "channels": 2}
    return Message(data=data, **usual | fields)


def described(**fields):
    decoder = Decoder()
    usual = {"channels": 2, "sample_rate": 16000, "sample_format": "S16LE", "coding_format": "wave"}
    decoder.info = Message(**usual | fields)
    return decoder


def utils(data, sample_format, count=1):
    return Message(
        header=header(5),
        format=sample_format,
        channel_count=2,
        sampling_frequency=16000,
        frame_sample_count=count,
        data=data,
    )


def naoqi(data, channel_map):
    return Message(header=header(5), frequency=48000, channel_map=array("B", channel_map), data=array("h", data))


@pytest.mark.parametrize("channel_map", [(3, 5, 0, 2), (0, 2, 3, 5), (5, 0, 2, 3)])
def test_peppers_channels_reach_the_presets_microphones(channel_map):
    """The message's constants name front left 0, front right 2, rear left 3 and rear right 5."""
    quadrants = {0: [1, 1], 2: [1, -1], 3: [-1, 1], 5: [-1, -1]}
    frame = Decoder().decode(naoqi([place * 2**10 for place in channel_map] * 4800, channel_map), 0)
    pepper = load_array("pepper")
    places = frame.samples[-1, list(pepper.channels)] * 2**5
    assert [quadrants[place] for place in places] == np.sign(pepper.microphones[:, :2]).tolist()
    assert (frame.sample_rate, frame.end_stamp, len(frame.samples)) == (48000, 5 * SECOND, 4800)


def test_our_frames_are_interleaved():
    frame = Decoder().decode(ours(array("f", [1, 2, 3, 4, 5, 6]), first_sample=9), 0)
    assert frame.samples.tolist() == [[1, 2], [3, 4], [5, 6]]
    assert (frame.stamp, frame.frame_id, frame.stream_id, frame.first_sample) == (5 * SECOND, "mics", 3, 9)


@pytest.mark.parametrize(
    ("gstreamer", "audio_utils", "half_and_minus_a_quarter"),
    [
        ("S8", "signed_8", "40 e0"),
        ("U8", "unsigned_8", "c0 60"),
        ("S16LE", "signed_16", "0040 00e0"),
        ("U16LE", "unsigned_16", "00c0 0060"),
        ("S24LE", "signed_24", "000040 0000e0"),
        ("U24LE", "unsigned_24", "0000c0 000060"),
        ("S24_32LE", "signed_padded_24", "00004000 0000e0ff"),
        ("S24_32LE", "signed_padded_24", "00004000 0000e000"),
        ("U24_32LE", "unsigned_padded_24", "0000c000 00006000"),
        ("S32LE", "signed_32", "00000040 000000e0"),
        ("U32LE", "unsigned_32", "000000c0 00000060"),
        ("F32LE", "float", "0000003f 000080be"),
        ("F64LE", "double", "000000000000e03f 000000000000d0bf"),
        ("S16BE", None, "4000 e000"),
        ("S24_32BE", None, "00400000 ffe00000"),
        ("F32BE", None, "3f000000 be800000"),
    ],
)
def test_sample_formats(gstreamer, audio_utils, half_and_minus_a_quarter):
    data = array("B", bytes.fromhex(half_and_minus_a_quarter))
    assert described(sample_format=gstreamer).decode(Message(data=data), 0).samples.tolist() == [[0.5, -0.25]]
    if audio_utils:
        assert Decoder().decode(utils(data, audio_utils), 0).samples.tolist() == [[0.5, -0.25]]


def test_audio_utils_stamps_the_end_of_a_frame():
    assert Decoder().decode(utils(bytes(6400), "signed_16", 1600), 0).stamp == 4_900_000_000


def test_unstamped_audio_counts_from_its_first_receipt_until_the_clock_jumps():
    decoder, tenth = described(), Message(data=bytes(6400))
    receipts = [50, 50.001, 50.7, 50.71, 60, 60.3, 20, 20.01]
    stamps = [decoder.decode(tenth, round(time * SECOND)).stamp / SECOND for time in receipts]
    assert stamps == [50, 50.1, 50.2, 50.3, 60, 60.1, 20, 20.1]


def test_a_header_that_nobody_fills_in_counts_as_no_stamp():
    decoder = Decoder()
    stamps = [decoder.decode(ours(header=header(0)), 9 * SECOND).stamp for _ in range(3)]
    assert stamps == [0, 9 * SECOND, 9_020_000_000]


@pytest.mark.parametrize(
    ("decoder", "message", "advice"),
    [
        (described(coding_format="mp3", channels=1), Message(data=bytes(417)), "format:=wave"),
        (described(channels=1), Message(data=bytes(320)), "mono.*channels:=N"),
        (described(sample_format="MULAW"), Message(data=bytes(320)), "MULAW"),
        (described(), Message(data=bytes(321)), "321 bytes"),
        (described(), Message(int16_data=[0, 0]), "ros-drivers"),
        (Decoder(), Message(data=bytes(320)), "audio_info"),
        (Decoder(), utils(bytes(40), "signed_16", 11), "says 11"),
        (Decoder(), ours([0.0] * 7), "7 values"),
        (Decoder(), ours([]), "0 values"),
        (Decoder(), naoqi([0] * 7, [3, 5, 0, 2]), "7 values"),
        (Decoder(), naoqi([0] * 8, []), "0 channels"),
        (Decoder(), ours(channels=0), "0 channels"),
        (Decoder(), ours(sample_rate=0), "sample_rate"),
        (Decoder(), ours(np.empty(MAX_FRAME_VALUES + 2, np.float32)), "limit"),
    ],
)
def test_unusable_audio_says_what_to_change(decoder, message, advice):
    with pytest.raises(InputError, match=advice):
        decoder.decode(message, 0)
