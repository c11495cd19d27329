"""`Localizer(separate=True)`."""

import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import soundfile
from commands import run
from rooms import CROSS, recording, ring
from voices import laid_out, said, sdr

from ssl_bnp import Localizer

CHECKOUT = Path(__file__).parents[1]
SECONDS, SPANS = 4.0, ((0.5, 4.0), (1.5, 4.0))


@cache
def talk():
    return recording(CROSS, (50, -60), spans=SPANS, seconds=SECONDS)


def voices_of(results):
    return [voice for result in results for voice in result.voices]


def separated(blocks):
    localizer = Localizer(CROSS, 16000, separate=True)
    results = [result for block in blocks for result in localizer.push(block)]
    return laid_out(voices_of([*results, localizer.flush()]), SECONDS)


@pytest.mark.parametrize(
    ("method", "array", "rate"), [("steered", CROSS, 44100), ("ahb", ring(12), 16000), ("dma", CROSS, 48000)]
)
def test_every_method_gives_each_talker_a_timely_voice(method, array, rate):
    audio = recording(array, (50, -60), spans=SPANS, seconds=SECONDS, sample_rate=rate)
    localizer = Localizer(array, rate, method=method, separate=True)
    results = [*localizer.push(audio), localizer.flush()]
    assert all(0 <= result.time - voice.end < 0.18 for result in results for voice in result.voices)
    signals = laid_out(voices_of(results), SECONDS).values()
    for index, span in enumerate(SPANS):
        assert max(sdr(said(index, span, SECONDS), signal) for signal in signals) > 8


def test_the_cut_into_blocks_changes_nothing():
    whole = separated([talk()])
    cut = separated(np.split(talk(), np.sort(np.random.default_rng(0).integers(len(talk()), size=90))))
    assert len(whole) == 2
    np.testing.assert_equal(cut, whole)


def test_flush_gives_the_last_samples_and_the_stream_may_go_on():
    localizer = Localizer(CROSS, 16000, separate=True)
    results = [*localizer.push(talk()[:40000]), localizer.flush()]
    assert max(voice.end for voice in voices_of(results)) == 2.5
    assert localizer.flush().voices == ()
    results += [*localizer.push(talk()[40000:]), localizer.flush()]
    assert sdr(said(0, SPANS[0], SECONDS), laid_out(voices_of(results), SECONDS)[1]) > 8


def test_muted_audio_is_in_no_voice():
    def voices(secret):
        localizer = Localizer(CROSS, 16000, separate=True)
        before = localizer.push(talk()[:32000]) + localizer.push(secret, muted=True)
        assert voices_of(before)[-1].end == 31 * 1024 / 16000
        return laid_out(voices_of([*before, *localizer.push(talk()[40000:]), localizer.flush()]), SECONDS)

    heard = voices(talk()[32000:40000])
    np.testing.assert_equal(heard, voices(100 * talk()[8000:16000]))
    assert not heard[1][32000:44000].any()
    assert heard[1][48000:].all()


def test_voices_keep_time_over_gaps_and_a_reset():
    localizer = Localizer(CROSS, 16000, separate=True)
    localizer.push(talk())
    localizer.reset()
    results = localizer.push(talk()[:20000])
    localizer.skip(333)
    results += localizer.push(talk()[20333:30000])
    localizer.skip(9001)
    results += [*localizer.push(talk()[39001:]), localizer.flush()]
    voice, unbroken = laid_out(voices_of(results), SECONDS)[3], separated([talk()])[1]
    # Not while the second talker is still untracked, as the flush at the gap separates that with hindsight.
    for span in slice(21000, 24000), slice(44000, None):
        assert np.corrcoef(voice[span], unbroken[span])[0, 1] > 0.9


def test_a_microphone_that_dies_leaves_the_voices():
    audio = recording(ring(6), (50, -60), spans=SPANS, seconds=SECONDS)
    audio[32000:, 1] = 0
    localizer = Localizer(ring(6), 16000, separate=True)
    results = [*localizer.push(audio), localizer.flush()]
    assert results[-1].dropped_channels == (1,)
    signals = laid_out(voices_of(results), SECONDS).values()
    for index, span in enumerate(SPANS):
        assert max(sdr(said(index, span, SECONDS), signal, 2.5) for signal in signals) > 6


def test_nothing_is_separated_or_loaded_unless_asked():
    assert voices_of(Localizer(CROSS, 16000).push(talk())) == []
    code = "import sys, ssl_bnp; ssl_bnp.Localizer('respeaker_usb', 16000).flush(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=CHECKOUT, check=True, capture_output=True, text=True)
    assert re.findall(r"ssl_bnp\.separation\.(\w+)", loaded.stdout) == ["voice"]


def test_the_example_saves_the_meetings_three_voices(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("simulate", "meeting").status == 0
    exec(re.search(r"^```python\n(.*?)^```", (CHECKOUT / "docs/voices.md").read_text("utf-8"), re.S | re.M)[1], {})
    assert [soundfile.read(path)[0].any() for path in tmp_path.glob("talker_*.wav")] == [True] * 3
