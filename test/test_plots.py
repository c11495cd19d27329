import math
import pickle

import numpy as np
import pytest
from matplotlib.colors import to_hex

from ssl_bnp import InputError, Result, Speaker
from ssl_bnp.angles import wrap
from ssl_bnp.evaluation.plots import COLOURS, Plot
from ssl_bnp.evidence import Observations


def result(time, talker, degrees):
    azimuth = math.radians(degrees)
    bins = wrap(np.random.default_rng(round(time * 1000)).normal(azimuth, 0.08, 100))
    speakers = (
        Speaker(talker, True, azimuth, 0.02, math.nan, math.nan, 0.9, time),
        Speaker(99999, False, 0.0, 0.02, math.nan, math.nan, 0.9, 0.0),
    )
    return Result(time, speakers, (), Observations(bins, np.ones(100)))


def dots(plot):
    """(time, azimuth) rows for each colour."""
    (scatter,) = plot.figure().axes[0].collections
    colours = np.array([to_hex(colour) for colour in scatter.get_facecolors()])
    return {colour: np.asarray(scatter.get_offsets())[colours == colour] for colour in set(colours)}


def test_each_talker_has_a_colour_a_line_and_a_lobe(tmp_path):
    plot = Plot(tmp_path / "a.png")
    for time in np.arange(1, 157) * 0.064:
        plot.add(result(time, 1, 60) if time < 6 else result(time, 2, -179))
    drawn = dots(plot)
    assert set(drawn) == set(COLOURS[:2])
    assert drawn[COLOURS[0]].max(0) == pytest.approx([6, 60], abs=0.13)
    assert drawn[COLOURS[1]].min(0) == pytest.approx([6, -179], abs=0.13)
    polar = plot.figure().axes[1]
    lobes = {to_hex(patch.get_facecolor()): patch.get_xy() for patch in polar.patches}
    for colour, degrees in zip(COLOURS, (60, -179)):
        assert math.degrees(lobes[colour][lobes[colour][:, 1].argmax(), 0]) == pytest.approx(degrees, abs=1.1)
    observed, fitted = polar.patches[0].get_xy()[:361, 1] ** 2, polar.lines[0].get_ydata() ** 2
    assert np.abs(observed - fitted).sum() < 0.15 * observed.sum()


def test_a_day_with_many_talkers_takes_the_memory_of_a_second(tmp_path):
    plot = Plot(tmp_path / "a.png")
    plot.add(result(1, 1, 0))
    size = len(pickle.dumps(plot))
    for number in range(1, 865):
        plot.add(result(100 * number, number, number / 10))
    assert len(pickle.dumps(plot)) == size
    times, azimuths = np.vstack(list(dots(plot).values())).T
    assert np.abs(azimuths - times / 1000).max() < 0.7
    assert times.max() == pytest.approx(86400, rel=0.002)


def test_a_stream_that_restarts_is_drawn_after_the_first(tmp_path):
    plot = Plot(tmp_path / "a.png")
    for time, talker in (1, 1), (5, 1), (1, 2), (2, 2):
        plot.add(result(time, talker, 0))
    assert dots(plot)[COLOURS[1]][:, 0] == pytest.approx([6, 7], abs=0.13)


@pytest.mark.parametrize(("name", "start"), [("a.PNG", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.pdf", b"%PDF")])
def test_silence_and_any_title_make_a_picture(tmp_path, name, start):
    plot = Plot(tmp_path / name, title=r"$\nonsense{$ <b>&.wav")
    plot.add(Result(0.064, ()))
    plot.save()
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(("name", "advice"), [("a.wav", ".png"), ("gone/a.png", "no folder")])
def test_a_bad_name_is_refused_before_any_work(tmp_path, name, advice):
    with pytest.raises(InputError, match=advice):
        Plot(tmp_path / name)
