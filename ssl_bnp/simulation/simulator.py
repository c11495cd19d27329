"""The audio of a scene, half a second at a time, and the truth about it."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ssl_bnp.angles import wrap
from ssl_bnp.io.labels import Label
from ssl_bnp.results import Result, Speaker
from ssl_bnp.simulation.acoustics import diffuse_field, render
from ssl_bnp.simulation.rooms import Room
from ssl_bnp.simulation.scenes import Scene, Source
from ssl_bnp.simulation.signals import Signal, source_signal

LEVEL = 10 ** (-36 / 20)  # RMS, which leaves room for the peaks of several talkers
STEP = 0.05  # s between the places from which a moving source is heard
STEPS_PER_CHUNK = 10
LABEL_SECONDS = 0.1
MOVING_ORDER = 3  # reflections that follow a moving source; later ones change with each metre


class Simulator:
    """Renders as the audio is asked for, so a long scene starts as soon as a short one."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.samples = round(scene.duration * scene.sample_rate)
        self.channels = scene.array.least_channels
        self._microphones = scene.microphones
        self._step = round(STEP * scene.sample_rate)
        self._room = self._new_room()
        self._late_responses = lru_cache(4 * len(scene.talkers + scene.noises))(self._late_responses_at)
        self._sources = scene.talkers + scene.noises
        rngs = [np.random.default_rng([scene.seed, number]) for number in range(1, len(self._sources) + 1)]
        self._signals = [source_signal(s, scene, rng) for s, rng in zip(self._sources, rngs)]
        self._first_responses = [self._responses_at_start(s, rng) for s, rng in zip(self._sources, rngs)]
        self._gains, self._hiss = self._levels()
        # For each talker, (start, end) rows in seconds.
        self._utterances = [signal.utterances() for signal in self._signals[: len(scene.talkers)]]

    def blocks(self, size: int) -> Iterator[np.ndarray]:
        """One pass, as float32 of shape (size, device channels). The last block may be shorter."""
        held = np.zeros((0, self.channels), np.float32)
        for chunk in self._chunks():
            audio = np.zeros((chunk.shape[1], self.channels), np.float32)
            audio[:, self.scene.array.channels] = chunk.T
            held = np.vstack([held, audio])
            while len(held) >= size:
                yield held[:size]
                held = held[size:]
        if len(held):
            yield held

    def truth_at(self, time: float) -> Result:
        """Everyone who has spoken by `time`, those speaking first. Ids follow the scene's order, from 1."""
        speakers = []
        for number, (talker, utterances) in enumerate(zip(self.scene.talkers, self._utterances), 1):
            if begun := np.searchsorted(utterances[:, 0], time, "right"):
                end = float(utterances[begun - 1, 1])
                azimuth, elevation = self._direction(talker, time)
                speakers.append(Speaker(number, time < end, azimuth, 0.0, elevation, 0.0, 1.0, min(time, end)))
        return Result(time, tuple(sorted(speakers, key=lambda speaker: not speaker.speaking)))

    def labels(self) -> Iterator[Label]:
        """The truth as a file holds it. A moving talker's utterances are cut into short labels."""
        for number, (talker, utterances) in enumerate(zip(self.scene.talkers, self._utterances), 1):
            for first, last in utterances:
                count = math.ceil((last - first) / LABEL_SECONDS) if len(talker.path) > 1 else 1
                for start, end in pairwise(np.linspace(first, last, count + 1)):
                    yield Label(start, end, *self._direction(talker, (start + end) / 2), str(number))

    def _direction(self, source: Source, time: float) -> tuple[float, float]:
        """Azimuth and elevation in the array's frame, from the middle of its microphones."""
        x, y, z = (source.position_at(time) - self._microphones.mean(0)) @ self.scene.rotation
        return wrap(math.atan2(y, x)), math.atan2(z, math.hypot(x, y))

    def _new_room(self) -> Room:
        return Room(self.scene.size, self.scene.rt60, self._microphones, self.scene.sample_rate)

    def _responses_at_start(self, source: Source, rng: np.random.Generator) -> np.ndarray:
        if len(source.path):
            return self._room.responses(source.position_at(0))
        return diffuse_field(rng, self._microphones, self.scene.sample_rate // 2, self.scene.sample_rate)

    def _late_responses_at(self, cell: tuple[float, ...]) -> np.ndarray:
        """What follows the early reflections, from the middle of a cubic metre."""
        # Off round numbers, where a microphone may be.
        point = np.minimum(np.add(cell, 0.4937), self.scene.size - 0.2537)
        room = self._new_room()  # a room keeps every response, and a long walk has many
        return np.asarray(room.responses(point) - room.images(point, MOVING_ORDER))

    def _levels(self) -> tuple[np.ndarray, float]:
        """Each source's gain and the RMS of the microphones' own noise, with SNRs against the mean talker."""
        count = len(self.scene.talkers)
        heard = np.array([_heard_rms(s, r) for s, r in zip(self._signals, self._first_responses)])
        gains = 10 ** (np.array([source.level for source in self._sources]) / 20)
        talker = math.sqrt(np.mean((gains * heard)[:count] ** 2)) if count else 1.0
        gains[count:] *= talker / heard[count:]
        hiss = talker * 10 ** (-self.scene.snr / 20)
        scale = LEVEL / max(talker, hiss, *(gains * heard))
        return (scale * gains).astype(np.float32), scale * hiss

    def _chunks(self) -> Iterator[np.ndarray]:
        """(mics, samples) each. Echoes that outlast a chunk are carried into the next."""
        rng = np.random.default_rng([self.scene.seed, 0])
        size = STEPS_PER_CHUNK * self._step
        taps = max((responses.shape[1] for responses in self._first_responses), default=0)
        heard = np.zeros((len(self._microphones), size + self._step + taps), np.float32)
        for start in range(0, self.samples, size):
            for offset, dry, responses in self._pieces(start):
                piece = render(np.pad(dry, (0, responses.shape[1])), responses)
                heard[:, offset : offset + piece.shape[1]] += piece
            chunk = heard[:, :size] + np.float32(self._hiss) * rng.standard_normal((len(heard), size), np.float32)
            yield chunk[:, : self.samples - start]
            heard = np.pad(heard[:, size:], ((0, 0), (0, size)))

    def _pieces(self, start: int) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """The sounds of the chunk at `start`: each one's offset in it, its samples and its responses."""
        step, size = self._step, STEPS_PER_CHUNK * self._step
        fade = np.bartlett(2 * step + 1)[:-1].astype(np.float32)
        for source, signal, gain, responses in zip(self._sources, self._signals, self._gains, self._first_responses):
            dry = gain * signal.between(start, start + size + step)
            if len(source.path) <= 1:
                if dry[:size].any():
                    yield 0, dry[:size], responses
                continue
            for offset in range(0, size, step):
                if (piece := fade * dry[offset : offset + 2 * step]).any():
                    point = source.position_at((start + offset + step) / self.scene.sample_rate)
                    late = self._late_responses(tuple(np.floor(point)))
                    yield offset, piece, self._room.images(point, MOVING_ORDER) + late


def _heard_rms(signal: Signal, responses: np.ndarray) -> float:
    return float(render(signal.excerpt(), responses).std())
