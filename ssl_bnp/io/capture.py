"""Blocks of audio from a sound device, handed from PortAudio's thread to the reader's."""

import queue
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ssl_bnp.errors import InputError
from ssl_bnp.io.devices import Input

BACKLOG_SECONDS = 2.0  # a reader that is further behind loses the oldest audio


@dataclass(frozen=True, eq=False)
class Block:
    samples: np.ndarray  # (samples, channels), float32
    time: float  # of the first sample, by `time.monotonic`
    first_sample: int  # counts what the device delivered, so a jump shows what the backlog dropped
    overflowed: bool  # the device itself lost samples before this block, and does not say how many


class Capture:
    """A context that holds the device open."""

    def __init__(self, source: Input, block_size: int) -> None:
        self.source = source
        self._block_size = block_size
        self._most = max(2, round(BACKLOG_SECONDS * source.sample_rate / block_size))
        self._blocks: queue.SimpleQueue[Block] = queue.SimpleQueue()
        self._position = 0

    def __enter__(self) -> "Capture":
        self._stream = self.source.open(self._hand_over, self._block_size)
        return self

    def __exit__(self, *exception: object) -> None:
        # Closing aborts the stream; stopping it would wait for a device that may be gone.
        self._stream.close()

    def read(self, timeout: float) -> Block:
        """The next block. Raises `InputError` if none comes within `timeout` seconds."""
        try:
            return self._blocks.get(timeout=timeout)
        except queue.Empty:
            name = self.source.device.name
            raise InputError(f"{name!r} gave no audio for {timeout:g} s; is it unplugged?") from None

    def _hand_over(self, samples: np.ndarray, count: int, times: Any, status: Any) -> None:
        age = times.currentTime - times.inputBufferAdcTime
        duration = count / self.source.sample_rate
        # Some drivers give no times, and some give times that would end the block in the future.
        if not (times.inputBufferAdcTime and duration < age < BACKLOG_SECONDS):
            age = duration
        self._blocks.put(Block(samples.copy(), time.monotonic() - age, self._position, status.input_overflow))
        self._position += count
        if self._blocks.qsize() > self._most:
            with suppress(queue.Empty):
                self._blocks.get_nowait()
