import math
import pickle

import numpy as np
import pytest
from matplotlib.colors import to_hex

from ssl_bnp import InputError, Result, Speaker, Turn
from ssl_bnp.angles import wrap
from ssl_bnp.evaluation.plots import COLOURS, OTHERS_COLOUR, Plot
from ssl_bnp.evidence import Observations


def result(time, talker, degrees, since=None, noise=None):
    """With `since`, it ends a turn. With `noise`, the bins come from that azimuth."""
    azimuth = math.radians(degrees)
    bins = wrap(np.random.default_rng(round(time * 1000)).normal(azimuth if noise is None else noise, 0.08, 100))
    speakers = (
        Speaker(talker, True, azimuth, 0.02, math.nan, math.nan, 0.9, time),
        Speaker(99999, False, 0.0, 0.02, math.nan, math.nan, 0.9, 0.0),
    )
    ended = () if since is None else (Turn(speakers[0], since, time, azimuth, 0, math.nan, 0.9),)
    return Result(time, speakers, (), Observations(bins, np.ones(100)), turns_ended=ended)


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
    areas = [np.sum(lobes[colour][:360, 1] ** 2) for colour in COLOURS[:2]]
    assert areas[0] / areas[1] == pytest.approx(6 / 4, rel=0.03)


def test_noise_gets_no_lobe(tmp_path):
    plot = Plot(tmp_path / "a.png")
    plot.add(Result(1, (), (), Observations(np.full(999, -2.0), np.ones(999))))
    assert not plot.figure().axes[1].patches
    plot.add(result(2, 1, 60, noise=-2.0))
    polar = plot.figure().axes[1]
    (lobe,) = (patch.get_xy() for patch in polar.patches)
    assert not polar.lines and np.abs(np.degrees(lobe[lobe[:, 1] > 1e-6, 0]) - 60).max() < 11


def lanes(plot):
    """The (start, end) rows of each lane, by its name."""
    axes = plot.figure().axes[2]
    bars = ([path.get_extents().intervalx for path in lane.get_paths()] for lane in axes.collections)
    return {label.get_text(): np.array(rows) for label, rows in zip(axes.get_yticklabels(), bars)}


def test_each_talker_has_a_lane_of_their_turns(tmp_path):
    plot = Plot(tmp_path / "a.png")
    for since, time, talker in (1, 4, 1), (3, 6, 12), (150, 200, 1):
        plot.add(result(time, talker, 0, since))
    drawn = lanes(plot)
    assert list(drawn) == ["talker 1", "talker 12"]
    assert drawn["talker 1"] == pytest.approx(np.array([(1, 4), (150, 200)]), abs=0.26)
    assert drawn["talker 12"] == pytest.approx(np.array([(3, 6)]), abs=0.26)


def test_a_late_talker_has_a_lane_after_many_ghosts(tmp_path):
    plot = Plot(tmp_path / "a.png")
    for ghost in range(1, 101):
        plot.add(result(ghost, ghost, 0, ghost - 0.2))
    for time in range(101, 110):
        plot.add(result(time, 101, 90, time - 0.2))
    drawn = lanes(plot)
    assert len(drawn["talker 101"]) == 9 and len(drawn["others"]) == 101 - len(COLOURS)
    assert set(dots(plot)) == {*COLOURS, OTHERS_COLOUR}


def test_a_day_with_many_talkers_takes_the_memory_of_a_second(tmp_path):
    plot = Plot(tmp_path / "a.png")
    plot.add(result(1, 1, 0))
    size = len(pickle.dumps(plot))
    for number in range(1, 865):
        plot.add(result(100 * number, number, number / 10))
    assert len(pickle.dumps(plot)) == size
    times, azimuths = np.vstack(list(dots(plot).values())).T
    assert np.abs(azimuths - 60 * times / 1000).max() < 0.7
    assert times.max() == pytest.approx(24 * 60, rel=0.002)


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
