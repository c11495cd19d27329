"""The leading speaker's voice as one steady stream, as a recogniser expects it from a microphone. Needs no ROS.

A voice's first piece holds a second of audio, and recognisers queue only five messages. So the stream starts a turn
that much behind, and catches up at 1.5 times the real pace. While nobody speaks it is silence, by which recognisers
tell that a sentence is over.
"""

import numpy as np

from ssl_bnp.results import Result
from ssl_bnp.separation.voice import VOICE_RATE, Voice

CHUNK = 512  # samples; what Silero's VAD takes
REACH = 1.0  # s of what a new leader said before they led
_STEP_CHUNKS = 2  # in the 64 ms of a result
_MOST_CHUNKS = 3
_LONGEST_QUEUE = 4 * VOICE_RATE  # only a lead that keeps changing between talkers at once fills it
_OVER = 3  # results without a piece, after which a voice has ended


class LeadingVoice:
    def __init__(self) -> None:
        self._lead: int | None = None
        self._others: list[Voice] = []
        self._queue = np.zeros(0, np.float32)
        self._idle = _OVER

    def add(self, result: Result, *, last: bool = False) -> np.ndarray:
        """The chunks (count, `CHUNK`) that are due with `result`; all that are left if it is the `last`."""
        if result.count:
            self._lead = result.speakers[0].id
        pieces = [*(voice for voice in self._others if voice.end > result.time - REACH), *result.voices]
        self._others = [voice for voice in pieces if voice.id != self._lead]
        own = [voice.samples for voice in pieces if voice.id == self._lead]
        self._idle = 0 if own else self._idle + 1
        queue = np.concatenate([self._queue, *own])[-_LONGEST_QUEUE:]
        if last:
            queue = np.pad(queue, (0, -len(queue) % CHUNK))
        elif self._idle >= _OVER:
            queue = np.pad(queue, (0, max(_STEP_CHUNKS * CHUNK - len(queue), 0)))
        count = len(queue) // CHUNK if last else min(len(queue) // CHUNK, _MOST_CHUNKS)
        self._queue = queue[count * CHUNK :]
        return queue[: count * CHUNK].reshape(count, CHUNK)
