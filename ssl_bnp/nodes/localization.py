"""The localization node: audio in, speakers out."""

import threading
import time
from collections import deque
from dataclasses import asdict
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Bool, String, UInt64
from std_srvs.srv import SetBool, Trigger
from visualization_msgs.msg import MarkerArray

from ssl_bnp.arrays.geometry import MicArray
from ssl_bnp.errors import InputError
from ssl_bnp.io.bags import MUTE_TOPIC
from ssl_bnp.io.frames import FrameStream, StampedResult
from ssl_bnp.io.pcm import AUDIO_TYPES, INFO_TYPE, Frame
from ssl_bnp.msg import SpeakerArray
from ssl_bnp.nodes import topics
from ssl_bnp.nodes.backlog import Backlog
from ssl_bnp.nodes.base import BaseNode
from ssl_bnp.nodes.channel_watch import ChannelWatch
from ssl_bnp.nodes.conversions import array_of, pose_message, speakers_message
from ssl_bnp.nodes.inlet import Inlet
from ssl_bnp.nodes.life_cycle import run
from ssl_bnp.nodes.markers import markers_message
from ssl_bnp.nodes.parameters import Values, chosen_array, localizer_options
from ssl_bnp.nodes.turning import Turning

PATIENCE = 5.0  # s without an array or audio before that is a problem
LATENCIES_KEPT = 1000  # about a minute of results


class LocalizationNode(BaseNode):
    """The executor decodes and queues each frame; the worker localizes it."""

    def __init__(self) -> None:
        super().__init__("localization")
        self._lock = threading.Lock()  # held while the stream localizes or changes
        self._stream: FrameStream | None = None
        self._stream_values: Values | None = None
        self._announced: String | None = None
        self._refused = False
        self._audio: Inlet | None = None
        self._info: Inlet | None = None
        self._turning: Turning | None = None
        self._backlog: Backlog[tuple[Frame, bool]] = Backlog(self.values["max_delay"])
        self._latencies: deque[float] = deque(maxlen=LATENCIES_KEPT)
        self._robot_speaks = self._paused = False
        self._heard = time.monotonic()
        self._lost = 0

        self._speakers = self.create_publisher(SpeakerArray, topics.SPEAKERS, 100)
        self._leading = self.create_publisher(PoseStamped, "leading_speaker", 10)
        self._markers = self.create_publisher(MarkerArray, "speaker_markers", 10)
        self._done = self.create_publisher(UInt64, topics.FRAMES_DONE, 10)
        # Before the audio's subscription, so that it is served first when both have a message.
        self.create_subscription(Bool, MUTE_TOPIC, self._on_robot_speaking, 10)
        self.create_subscription(String, topics.GEOMETRY, self._on_geometry, topics.LATCHED)
        self.create_service(SetBool, "pause_listening", self._on_pause)
        self.create_service(Trigger, "reset_tracks", self._on_reset)
        self._try_to_configure()

    def configure(self, values: Values) -> None:
        options = localizer_options(values)
        announced = array_of(self._announced) if self._announced and not values["array"] else None
        array = chosen_array(values, announced)
        if values["fixed_frame"] and self._turning is None:
            try:
                from ssl_bnp.nodes.tf import Tf
            except ImportError as error:
                raise InputError("fixed_frame needs the package tf2_ros, which is not installed") from error
            self._turning = Turning(Tf(self))
        stream_values = values | {"max_delay": None}
        if array is not None and stream_values != self._stream_values:
            self._start_stream(array, options)
            self._stream_values = stream_values
        self._backlog.max_delay, self._refused = values["max_delay"], False

    def _start_stream(self, array: MicArray, options: Values) -> None:
        with self._lock:
            if self._stream is None:
                self._stream = FrameStream(array, **options)
                self._audio = Inlet(self, topics.AUDIO, AUDIO_TYPES, self._on_audio)
            else:
                self._stream.configure(array, **options)
            self._watch = ChannelWatch(array.channels)
        self.hardware_id, self._heard = array.name, time.monotonic()
        self.get_logger().info(f"localizing with {array.name} and the method {options['method']}")

    def _try_to_configure(self) -> None:
        try:
            self.configure(self.values)
        except InputError as error:
            self._refused = True
            self.diagnostics.report(str(error), error=True)

    def _on_geometry(self, message: String) -> None:
        if message != self._announced:
            self._announced = message
            if not self.values["array"]:
                self._stream_values = None
                self._try_to_configure()

    def _on_robot_speaking(self, message: Bool) -> None:
        self._robot_speaks = message.data

    def _on_pause(self, request: Any, response: Any) -> Any:
        self._paused, response.success = request.data, True
        return response

    def _on_reset(self, _: Any, response: Any) -> Any:
        with self._lock:
            if self._stream:
                self._stream.reset()
        response.success = True
        return response

    def _on_info(self, message: Any) -> None:
        if self._stream and message:
            self._stream.describe(message)

    def _on_audio(self, message: Any) -> None:
        assert self._stream
        self._heard = time.monotonic()
        try:
            if message is None:
                self._stream.counters.received += 1
                self._stream.counters.rejected += 1
                raise InputError("the message is damaged")
            frame = self._stream.decode(message, self.now())
        except InputError as error:
            self.diagnostics.report(f"bad audio: {error}", error=True)
            return
        self._backlog.put((frame, self._robot_speaks or self._paused), frame.samples.nbytes)

    def tick(self) -> None:
        if self._refused:
            self._try_to_configure()  # the array's file may have been mended
        elif time.monotonic() - self._heard > PATIENCE:
            absent = f"no audio on {self._audio.name}" if self._audio else "no array is known: set array"
            self.diagnostics.report(absent)
        try:
            if self._audio and self._audio.match():
                if self._info is None and self._audio.type_name.startswith("audio_common"):
                    beside = self._audio.name.rpartition("/")[0] + "/audio_info"
                    self._info = Inlet(self, beside, [INFO_TYPE], self._on_info)
                if self._info:
                    self._info.match()
                self._publish_done()
        except InputError as error:
            self.diagnostics.report(str(error), error=True)

    def work(self) -> None:
        while not self.stopping.is_set():
            if waiting := self._backlog.get(0.2):
                (frame, muted), arrival = waiting
                self._localize(frame, muted, arrival)
                self._publish_done()

    def _localize(self, frame: Frame, muted: bool, arrival: float) -> None:
        assert self._stream
        orientation = None
        if self._turning and (fixed_frame := self.values["fixed_frame"]):
            try:
                orientation = self._turning.orientation(fixed_frame, frame, arrival)
            except InputError as error:
                self.diagnostics.report(f"no orientation in {fixed_frame}, so the array is taken to be still: {error}")
        try:
            with self._lock:
                results = self._stream.push(frame, orientation=orientation, muted=muted)
                watch = self._watch
        except InputError as error:
            self.diagnostics.report(f"bad audio: {error}", error=True)
            return
        for stamped in results:
            self._publish(stamped)
            self._latencies.append(time.monotonic() - arrival)
        watch.add(frame, results[-1].result.dropped_channels if results else ())

    def _publish(self, stamped: StampedResult) -> None:
        message = speakers_message(stamped)
        self._speakers.publish(message)
        if message.count and self._leading.get_subscription_count():
            self._leading.publish(pose_message(message.header, message.speakers[0]))
        if self._markers.get_subscription_count():
            self._markers.publish(markers_message(message))

    def _publish_done(self) -> None:
        """Lets a replay go at the pace of this node, and end after its last result."""
        if self._stream and self._done.get_subscription_count():
            counters = self._stream.counters
            done = counters.used + counters.late + counters.rejected + self._backlog.dropped
            self._done.publish(UInt64(data=done))

    def figures(self) -> Values:
        if self._stream is None:
            return {}
        counters = self._stream.counters
        if self._backlog.dropped > counters.dropped:
            self.diagnostics.report(f"the CPU is behind: {self._backlog.dropped - counters.dropped} frames dropped")
        elif counters.lost > self._lost:
            self.diagnostics.report(f"{counters.lost - self._lost} frames were lost on their way here")
        counters.dropped, self._lost = self._backlog.dropped, counters.lost
        faults = self._watch.take_faults()
        for fault, channels in faults.items():
            if channels:
                self.diagnostics.report(f"{fault} channels: {channels}")
        median, worst = np.percentile(self._latencies.copy() or [np.nan], [50, 99]) * 1000
        return {
            "frame_rate": self.diagnostics.frame_rate(counters.received),
            **{f"frames_{name}": count for name, count in asdict(counters).items() if name != "restarts"},
            "restarts": counters.restarts,
            "latency_median_ms": round(median, 2),
            "latency_p99_ms": round(worst, 2),
            **{f"{fault}_channels": channels for fault, channels in faults.items()},
            "robot_speaking": self._robot_speaks,
            "paused": self._paused,
        }


def main() -> int:
    return run(LocalizationNode)
