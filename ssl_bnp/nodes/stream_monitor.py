"""The health of the audio and of its localization, for the diagnostics."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from ssl_bnp.io.frames import Counters, StampedResult
from ssl_bnp.io.pcm import Frame
from ssl_bnp.nodes.channel_watch import ChannelWatch
from ssl_bnp.nodes.diagnostics import Diagnostics
from ssl_bnp.nodes.parameters import Values

LATENCIES_KEPT = 1000  # about a minute of results
_NOTES = {"dead": " (silent, stuck or hissing)", "inverted": " (mended here; check their wiring)"}


class StreamMonitor:
    def __init__(self, diagnostics: Diagnostics) -> None:
        self._diagnostics = diagnostics
        self._latencies: deque[float] = deque(maxlen=LATENCIES_KEPT)
        self._lost = 0
        self.watch(())

    def watch(self, channels: Sequence[int]) -> None:
        """Start afresh, with the device channels of an array's microphones."""
        self._channels = ChannelWatch(channels)

    def add_frame(self, frame: Frame, results: Sequence[StampedResult]) -> None:
        self._channels.add(frame, [stamped.result for stamped in results])
        if results and (fault := results[-1].result.fault):
            self._diagnostics.report(fault, error=True)

    def add_latency(self, arrival: float) -> None:
        """A result has been published, whose frame came at the `time.monotonic()` of `arrival`."""
        self._latencies.append(time.monotonic() - arrival)

    def figures(self, counters: Counters, dropped: int) -> Values:
        """Also reports what went wrong since the last call. The backlog has `dropped` frames so far."""
        report = self._diagnostics.report
        if dropped > counters.dropped:
            report(f"the CPU is behind: {dropped - counters.dropped} frames dropped")
        elif counters.lost > self._lost:
            report(f"{counters.lost - self._lost} frames were lost on their way here")
        counters.dropped, self._lost = dropped, counters.lost
        faults = self._channels.take_faults()
        for fault, channels in faults.items():
            if channels:
                report(f"{fault} channels: {channels}{_NOTES.get(fault, '')}")
        median, worst = np.percentile(self._latencies.copy() or [np.nan], [50, 99]) * 1000
        return {
            "frame_rate": self._diagnostics.frame_rate(counters.received),
            **{f"frames_{name}": count for name, count in asdict(counters).items() if name != "restarts"},
            "restarts": counters.restarts,
            "latency_median_ms": round(median, 2),
            "latency_p99_ms": round(worst, 2),
            **{f"{fault}_channels": channels for fault, channels in faults.items()},
        }
