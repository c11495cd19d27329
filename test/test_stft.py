"""The STFT against its definition, and its inverse against the clock."""

import numpy as np
import pytest

from ssl_bnp.frontend.stft import InverseStft, Stft


@pytest.mark.parametrize(("hops", "taper"), [(2, 1.0), (3, 0.5)])
def test_frames_follow_the_definition_however_the_audio_is_cut(hops, taper):
    audio = np.random.default_rng(0).standard_normal((4096, 2), np.float32).T
    stft = Stft(16000, hops, taper)
    spectra = np.concatenate([stft(part) for part in np.split(audio, [1024, 1280], 1)], 1)
    window = np.hanning(256 * hops + 1)[:-1] ** taper
    for frame in range(hops, 16):
        expected = np.fft.rfft(audio[:, 256 * (frame + 1 - hops) : 256 * (frame + 1)] * window / window.sum())
        assert np.allclose(spectra[:, frame], expected[:, :-1], atol=1e-6)


@pytest.mark.parametrize("rate", [16000, 16001, 22050, 44100, 48000, 192000])
@pytest.mark.parametrize("start", [0, 7, 10**10 + 1])
def test_the_inverse_gives_the_same_sound_at_16_khz_without_drift(rate, start):
    def sound(seconds):
        return sum(np.sin(2 * np.pi * frequency * seconds) for frequency in (217, 1733, 6911))

    stft = Stft(rate, hops=3, taper=0.5)
    inverse = InverseStft(stft, 16000, start)
    audio = sound((start + np.arange(40 * stft.hop)) / rate).astype(np.float32)[None]
    firsts, pieces = zip(*(inverse(stft(part)[0]) for part in np.split(audio, 5, 1)))
    assert list(np.diff(firsts)) == [len(piece) for piece in pieces[:-1]]
    output = np.concatenate(pieces)
    assert np.abs(output - sound((firsts[0] + np.arange(len(output))) / 16000))[1024:].max() < 2e-3
