"""The core's values as messages."""

import array
import math
import re
from collections.abc import Sequence

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, PoseStamped, Quaternion, TransformStamped, Vector3
from std_msgs.msg import Header, String

from ssl_bnp import results
from ssl_bnp.arrays.geometry import MicArray
from ssl_bnp.arrays.yaml_format import array_yaml, parse_array
from ssl_bnp.io.frames import StampedResult
from ssl_bnp.io.pcm import SECOND, Frame
from ssl_bnp.io.transforms import Transform
from ssl_bnp.msg import AudioFrame, Speaker, SpeakerArray, SpeakerPosition, SpeakerPositionArray, Turn, TurnAudio, Voice
from ssl_bnp.nodes.places import Place
from ssl_bnp.nodes.turn_audio import TurnPart
from ssl_bnp.separation import voice

_LAST_STAMP = 2**31 * SECOND - 1


def time_message(stamp: int) -> Time:
    sec, nanosec = divmod(max(0, min(stamp, _LAST_STAMP)), SECOND)
    return Time(sec=sec, nanosec=nanosec)


def stamp_of(time: Time) -> int:
    return int(time.sec * SECOND + time.nanosec)


def header_message(stamp: int, frame_id: str) -> Header:
    return Header(stamp=time_message(stamp), frame_id=frame_id)


def floats(samples: np.ndarray) -> "array.array[float]":
    """Any other type of sequence is checked sample by sample."""
    return array.array("f", samples.astype(np.float32, copy=False).tobytes())


def audio_message(frame: Frame) -> AudioFrame:
    return AudioFrame(
        header=header_message(frame.stamp, frame.frame_id),
        stream_id=frame.stream_id,
        first_sample=frame.first_sample or 0,
        sample_rate=frame.sample_rate,
        channels=frame.samples.shape[1],
        data=floats(frame.samples),
    )


def _speaker_message(stamped: StampedResult, speaker: results.Speaker) -> Speaker:
    return Speaker(
        id=int(speaker.id),
        speaking=bool(speaker.speaking),
        azimuth=float(speaker.azimuth),
        azimuth_std=float(speaker.azimuth_std),
        elevation=float(speaker.elevation),
        elevation_std=float(speaker.elevation_std),
        confidence=float(speaker.confidence),
        direction=Vector3(**dict(zip("xyz", speaker.direction))),
        last_spoke=time_message(stamped.stamp_of(speaker.last_spoke)),
    )


def speakers_message(stamped: StampedResult) -> SpeakerArray:
    speakers = [_speaker_message(stamped, speaker) for speaker in stamped.result.speakers]
    header = header_message(stamped.stamp, stamped.frame_id)
    return SpeakerArray(header=header, count=int(stamped.result.count), speakers=speakers)


def positions_message(stamp: int, fixed_frame: str, places: Sequence[Place]) -> SpeakerPositionArray:
    speakers = [
        SpeakerPosition(
            id=int(place.speaker.id),
            speaking=bool(place.speaker.speaking),
            position=Point(**dict(zip("xyz", place.position.tolist()))),
            covariance=place.covariance.ravel(),
            height_std=float(place.height_std),
            distance=float(place.speaker.distance),
            distance_std=float(place.speaker.distance_std),
            range=float(place.range),
        )
        for place in places
    ]
    return SpeakerPositionArray(header=header_message(stamp, fixed_frame), speakers=speakers)


def turn_message(stamped: StampedResult, turn: results.Turn) -> Turn:
    ended = not math.isnan(turn.end)
    return Turn(
        header=header_message(stamped.stamp, stamped.frame_id),
        id=int(turn.id),
        ended=ended,
        start=time_message(stamped.stamp_of(turn.start)),
        end=time_message(stamped.stamp_of(turn.end) if ended else 0),
        azimuth=float(turn.azimuth),
        azimuth_spread=float(turn.azimuth_spread),
        elevation=float(turn.elevation),
        confidence=float(turn.confidence),
        speaker=_speaker_message(stamped, turn.speaker),
        distance=float(turn.speaker.distance),
        distance_std=float(turn.speaker.distance_std),
    )


def turn_audio_message(stamped: StampedResult, part: TurnPart) -> TurnAudio:
    return TurnAudio(
        header=header_message(stamped.stamp_of(part.time), stamped.frame_id),
        turn=turn_message(stamped, part.turn),
        part=part.number,
        sample_rate=voice.VOICE_RATE,
        data=floats(part.samples),
    )


def voice_message(stamped: StampedResult, piece: voice.Voice) -> Voice:
    header = header_message(stamped.stamp_of(piece.time), stamped.frame_id)
    return Voice(header=header, id=int(piece.id), sample_rate=voice.VOICE_RATE, data=floats(piece.samples))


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


def transform_message(stamp: int, parent: str, child: str, pose: Transform) -> TransformStamped:
    message = TransformStamped(header=header_message(stamp, parent), child_frame_id=child)
    message.transform.translation = Vector3(**dict(zip("xyz", pose.position)))
    message.transform.rotation = Quaternion(**dict(zip("xyzw", pose.orientation)))
    return message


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
