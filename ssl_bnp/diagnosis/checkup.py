"""Everything that a recording shows to be wrong with an array."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ssl_bnp.arrays.geometry import MicArray, distances
from ssl_bnp.diagnosis.channels import INVERTED, Fault, channel_faults
from ssl_bnp.diagnosis.delays import Sound, echo_scale, measure_leads
from ssl_bnp.diagnosis.waves import Wave, dimensions, tolerance
from ssl_bnp.errors import InputError
from ssl_bnp.frontend.front_end import ArrayStatus, FrontEnd
from ssl_bnp.frontend.samples import microphone_signals
from ssl_bnp.frontend.stft import step_samples

SHORTEST = 1.0  # s
_WINDOW, _WINDOW_ONSETS = 1.5, 400  # the least seconds and bins for each direction
_SMALL_ECHOES = 0.7  # the size by the echoes that confirms short delays
_TOO_LONG, _TOO_SHORT = 1.5, 0.65  # delays, over those of a level talker; a solid head gives up to the first
_MOST_SPARES = 8
_REORDER = "run `ssl-bnp calibrate`; if that fails, check the preset or the positions"


@dataclass(frozen=True)
class Checkup:
    faults: tuple[Fault, ...]
    waves: tuple[Wave, ...] = ()  # one for each stretch with a clear talker, if the channels are sound
    raw_channels: tuple[int, ...] = ()  # other channels than the array's that would do, where there are such


class Take:
    """A recording (samples, channels) from an array's device, with what is wrong with its channels."""

    def __init__(self, audio: np.ndarray, sample_rate: float, array: MicArray) -> None:
        if len(audio) < SHORTEST * sample_rate:
            raise InputError(f"the audio lasts {len(audio) / sample_rate:.2f} s; {SHORTEST:g} s is needed")
        microphone_signals(audio, array)
        self._signals = np.nan_to_num(np.asarray(audio, np.float32).T, posinf=0, neginf=0)
        self._channels, self._width = list(array.channels), float(distances(array.microphones).max())
        self._microphones, self._sample_rate = array.microphones, sample_rate
        self._sound = Sound.of(self._signals, sample_rate, self._channels)
        self.faults = self._faults(self._channels)

    def leads(self) -> np.ndarray | None:
        """Of the main talker, for each microphone."""
        return measure_leads(self._sound, self._channels, self._width)

    def leads_over_time(self) -> list[np.ndarray]:
        """For stretches that each hold as much speech as the next."""
        so_far = self._sound.onsets.sum(axis=1).cumsum()
        count = max(1, min(round(len(so_far) / self._sound.frame_rate / _WINDOW), so_far[-1] // _WINDOW_ONSETS))
        edges = np.searchsorted(so_far, np.linspace(0, so_far[-1], count + 1), "right")
        found = (measure_leads(self._sound, self._channels, self._width, slice(*e)) for e in pairwise(edges))
        return [leads for leads in found if leads is not None]

    def echo_scale(self) -> float:
        return echo_scale(self._sound, self._channels, self._microphones)

    def live_status(self) -> ArrayStatus:
        """What the front end finds. It hears echoes too, which show a swap wherever the talker is."""
        front_end, size = FrontEnd(self._microphones, self._sample_rate), step_samples(self._sample_rate)
        for start in range(0, self._signals.shape[1] - size + 1, size):
            front_end(self._signals[self._channels, start : start + size])
            if front_end.status.fault:
                break
        return front_end.status

    def raw_channels(self) -> tuple[int, ...]:
        """The sound channels, if unused ones make up exactly for the faulty."""
        faulty = {channel for fault in self.faults for channel in fault.channels}
        sound = [channel for channel in self._channels if channel not in faulty]
        unused = [channel for channel in range(len(self._signals)) if channel not in self._channels]
        if not faulty or len(sound) < 2 or len(unused) > _MOST_SPARES:
            return ()
        spares = [channel for channel in unused if not self._faults([*sound, channel])]
        if len(spares) != len(faulty):
            return ()
        # A driver that starts on a later slot moves every channel along, and the last ones round to the start.
        count, raw = len(self._signals), sorted(sound + spares)
        moved = (tuple((channel + shift) % count for channel in self._channels) for shift in range(count))
        return next((channels for channels in moved if sorted(channels) == raw), tuple(raw))

    def _faults(self, channels: list[int]) -> list[Fault]:
        return channel_faults(self._signals, self._sound, channels, self._width)


def check(audio: np.ndarray, sample_rate: float, array: MicArray) -> Checkup:
    """`audio` (samples, channels) should hold speech, best from several sides and level with the array."""
    take = Take(audio, sample_rate, array)
    if any(fault.kind != "clipped" for fault in take.faults):
        return Checkup(tuple(take.faults), raw_channels=take.raw_channels())
    live = take.live_status()
    if live.inverted:  # on an array too wide for the test of its channels
        return Checkup((*take.faults, Fault("inverted", array.channels_of(live.inverted), *INVERTED)))
    waves = tuple(Wave.fit(array.microphones, leads) for leads in take.leads_over_time())
    return Checkup((*take.faults, *_layout_faults(take, waves, array.microphones, live)), waves)


def _layout_faults(take: Take, waves: tuple[Wave, ...], microphones: np.ndarray, live: ArrayStatus) -> list[Fault]:
    # A swap shows only from some sides, and a single stretch may have been misheard.
    enough = max(2, len(waves) / 4)
    allowed = tolerance(microphones)
    misses = [wave.miss for wave in waves if wave.miss > allowed * max(1, wave.scale)]
    scales = sorted(wave.scale for wave in waves)
    long = [scale for scale in scales if scale > _TOO_LONG]
    if len(misses) >= enough:
        finding = f"the delays fit no direction: they are {1000 * np.median(misses):.0f} mm of sound off"
        return [Fault("order", (), finding, _REORDER)]
    if len(long) >= enough:
        finding = f"the delays are {np.median(long):.1f} times as long as this array could give"
        return [Fault("size", (), finding, "measure the array, and check the audio's sample rate")]
    if live.fault:
        return [Fault("order", (), "the delays fit another order or shape far better than this one", _REORDER)]
    # A talker who faces a line gives no delay at all.
    if (
        len(waves) >= 2
        and scales[-1] < _TOO_SHORT
        and dimensions(microphones) > 1
        and take.echo_scale() < _SMALL_ECHOES
    ):
        finding = f"the delays are at most {scales[-1]:.0%} of those that a level talker gives"
        remedy = "measure the array (is a diameter given as the radius?)"
        if dimensions(microphones) == 2:
            angle = math.degrees(math.acos(scales[-1]))
            remedy = f"if the talker was {angle:.0f} degrees out of the array's plane, all is well; else {remedy}"
        return [Fault("size", (), finding, remedy)]
    return []
