"""The core's values as messages."""

import array
import math
import re

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped, Vector3
from std_msgs.msg import Header, String

from ssl_bnp.arrays.geometry import MicArray
from ssl_bnp.arrays.yaml_format import array_yaml, parse_array
from ssl_bnp.io.frames import StampedResult
from ssl_bnp.io.pcm import SECOND, Frame
from ssl_bnp.msg import AudioFrame, Speaker, SpeakerArray

_LAST_STAMP = 2**31 * SECOND - 1


def time_message(stamp: int) -> Time:
    sec, nanosec = divmod(max(0, min(stamp, _LAST_STAMP)), SECOND)
    return Time(sec=sec, nanosec=nanosec)


def audio_message(frame: Frame) -> AudioFrame:
    return AudioFrame(
        header=Header(stamp=time_message(frame.stamp), frame_id=frame.frame_id),
        stream_id=frame.stream_id,
        first_sample=frame.first_sample or 0,
        sample_rate=frame.sample_rate,
        channels=frame.samples.shape[1],
        # Any other type of sequence is checked sample by sample.
        data=array.array("f", frame.samples.astype(np.float32, copy=False).tobytes()),
    )


def speakers_message(stamped: StampedResult) -> SpeakerArray:
    speakers = [
        Speaker(
            id=int(s.id),
            speaking=bool(s.speaking),
            azimuth=float(s.azimuth),
            azimuth_std=float(s.azimuth_std),
            elevation=float(s.elevation),
            elevation_std=float(s.elevation_std),
            confidence=float(s.confidence),
            direction=Vector3(**dict(zip("xyz", s.direction))),
            last_spoke=time_message(stamped.stamp_of(s.last_spoke)),
        )
        for s in stamped.result.speakers
    ]
    header = Header(stamp=time_message(stamped.stamp), frame_id=stamped.frame_id)
    return SpeakerArray(header=header, count=int(stamped.result.count), speakers=speakers)


def pose_message(header: Header, speaker: Speaker) -> PoseStamped:
    """At the array, with its x axis toward `speaker`."""
    half_yaw, half_pitch = speaker.azimuth / 2, -math.asin(speaker.direction.z) / 2
    pose = PoseStamped(header=header)
    rotation = pose.pose.orientation
    rotation.x = -math.sin(half_yaw) * math.sin(half_pitch)
    rotation.y = math.cos(half_yaw) * math.sin(half_pitch)
    rotation.z = math.sin(half_yaw) * math.cos(half_pitch)
    rotation.w = math.cos(half_yaw) * math.cos(half_pitch)
    return pose


def array_message(mic_array: MicArray, stream_id: int) -> String:
    """The text of an array file, with the array's name in a first comment and its stream in a last."""
    return String(data=f"# {' '.join(mic_array.name.split())}\n{array_yaml(mic_array)}# stream {stream_id}\n")


def announcement_of(message: String) -> tuple[int | None, str]:
    """The stream that an `array_message` is for, if it says, and the rest of its text."""
    stream = re.search(r"^# stream (\d{1,10})\n\Z", message.data, re.MULTILINE)
    return (int(stream[1]), message.data[: stream.start()]) if stream else (None, message.data)


def array_of(text: str) -> MicArray:
    name = text.partition("\n")[0][2:80] if text.startswith("# ") else "the announced array"
    return parse_array(text, name)
