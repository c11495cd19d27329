"""A picture of a stream's results: direction against time, and the observations with their mixture."""

from os import PathLike
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from ssl_bnp.angles import wrap
from ssl_bnp.clustering.igmm import Mixture, Prior, fit_mixture
from ssl_bnp.clustering.ordering import CELL_AZIMUTHS, CELLS, histogram, nearest_first, peak_cells, smooth
from ssl_bnp.errors import InputError
from ssl_bnp.io.outputs import whole_output
from ssl_bnp.results import Result

SUFFIXES = (".png", ".svg", ".pdf")
COLUMNS = 1024  # of time; when they are full, each two become one
FIRST_COLUMN_SECONDS = 0.128
LEGEND_ENTRIES = 8
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#7b3294", "#8c6d31")


def _colour(talker: int) -> str:
    return COLOURS[(talker - 1) % len(COLOURS)]


class Plot:
    """Collects results in a fixed amount of memory, however long the stream."""

    def __init__(self, path: str | PathLike[str], *, title: str = "") -> None:
        self.path, self._title = Path(path), title
        if self.path.suffix.lower() not in SUFFIXES:
            raise InputError(f"{self.path}: the name of a plot must end in {', '.join(SUFFIXES)}")
        if not self.path.parent.is_dir():
            raise InputError(f"cannot write {self.path}: there is no folder {self.path.parent}")
        self._weights = np.zeros((COLUMNS, CELLS))
        self._talkers = np.zeros((COLUMNS, CELLS), np.int64)  # the id of who spoke there, or 0
        self._column_seconds = FIRST_COLUMN_SECONDS
        self._origin = self._time = 0.0

    def add(self, result: Result) -> None:
        """A result whose time starts again, as a new stream's does, is drawn after the others."""
        if self._origin + result.time < self._time:
            self._origin = self._time
        self._time = self._origin + result.time
        while self._time >= COLUMNS * self._column_seconds:
            self._column_seconds *= 2
            self._weights = _halved(self._weights, np.add)
            self._talkers = _halved(self._talkers, np.maximum)
        column = int(self._time / self._column_seconds - 1e-6)
        if result.observations is not None:
            self._weights[column] += histogram(result.observations)
        for speaker in result.speakers:
            if speaker.speaking:
                self._talkers[column, np.abs(wrap(CELL_AZIMUTHS - speaker.azimuth)).argmin()] = speaker.id

    def figure(self) -> Figure:
        figure = Figure(figsize=(11, 4.4), layout="constrained")
        grid = figure.add_gridspec(1, 2, width_ratios=(1.9, 1))
        self._draw_timeline(figure.add_subplot(grid[0]))
        self._draw_polar(figure.add_subplot(grid[1], projection="polar"))
        # An unescaped dollar sign would start a formula.
        figure.suptitle(self._title.replace("$", r"\$"), fontweight="bold")
        return figure

    def save(self) -> None:
        figure = self.figure()
        with whole_output(self.path) as draft:
            figure.savefig(draft, dpi=120, bbox_inches="tight", pad_inches=0.15)

    def _draw_timeline(self, axes: Axes) -> None:
        used = int(self._time / self._column_seconds) + 1
        shade = smooth(self._weights[:used], 7).T
        top = np.quantile(shade[shade > 0], 0.99) if shade.any() else 1
        extent = (0, used * self._column_seconds, -180.5, 179.5)
        axes.imshow(shade, "Greys", PowerNorm(0.6, 0, 2.5 * top), aspect="auto", origin="lower", extent=extent)
        columns, cells = np.nonzero(self._talkers)
        ids = self._talkers[columns, cells]
        times, azimuths = (columns + 0.5) * self._column_seconds, np.degrees(CELL_AZIMUTHS[cells])
        axes.scatter(times, azimuths, 12, [_colour(talker) for talker in ids], linewidths=0, rasterized=True)
        talkers, counts = np.unique(ids, return_counts=True)
        for talker in sorted(talkers[np.argsort(-counts)[:LEGEND_ENTRIES]]):
            axes.plot([], [], "o", color=_colour(talker), label=f"talker {talker}")
        if len(talkers):
            more = f"the {LEGEND_ENTRIES} most heard of {len(talkers)}" if len(talkers) > LEGEND_ENTRIES else None
            axes.legend(
                title=more,
                loc="lower center",
                bbox_to_anchor=(0.5, 1),
                ncol=LEGEND_ENTRIES,
                frameon=False,
                handletextpad=0,
                columnspacing=0.6,
                fontsize=9,
            )
        else:
            axes.set_title("Nobody spoke", fontsize=10)
        axes.set(xlabel="Time (s)", ylabel="Azimuth (degrees)", xlim=(0, self._time or 1), ylim=(-185, 185))
        axes.set_yticks(range(-180, 181, 45))
        axes.grid(alpha=0.25)

    def _draw_polar(self, axes: Axes) -> None:
        """Radii are roots of densities, so that a shape's area is its share of the weight."""
        axes.set_theta_zero_location("N")  # type: ignore[attr-defined]
        axes.set_xticks(np.radians(range(0, 360, 45)), [f"{(a + 135) % 360 - 135}°" for a in range(0, 360, 45)])
        axes.set_yticks([])
        axes.grid(alpha=0.4)
        cells = self._weights.sum(0)
        if not cells.any():
            return
        turn = np.append(CELL_AZIMUTHS, np.pi)
        density = np.append(cells, cells[0]) / cells.sum() * CELLS / (2 * np.pi)
        axes.fill(turn, np.sqrt(density), color="0.8", label="weighted observations")
        mixture = _fit(cells)
        total = mixture.mass.sum() + mixture.clutter_mass
        curve = np.full(len(turn), mixture.clutter_mass / total / (2 * np.pi))
        for mean, width, mass in zip(mixture.mean, mixture.width, mixture.mass):
            bell = mass / total * np.exp(-0.5 * (wrap(turn - mean) / width) ** 2) / (width * np.sqrt(2 * np.pi))
            curve += bell
            near = self._talkers[:, np.abs(wrap(CELL_AZIMUTHS - mean)) < np.radians(8)]
            if near.any():
                talkers, counts = np.unique(near[near > 0], return_counts=True)
                axes.fill(turn, np.sqrt(bell), color=_colour(talkers[counts.argmax()]), alpha=0.55, linewidth=0)
        axes.plot(turn, np.sqrt(curve), color="0.15", linewidth=0.9, label="fitted mixture")
        axes.set_ylim(bottom=0)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.08), ncol=2, frameon=False, fontsize=9)


def _halved(columns: np.ndarray, merge: np.ufunc) -> np.ndarray:
    return np.vstack([merge(columns[::2], columns[1::2]), np.zeros_like(columns[::2])])


def _fit(cells: np.ndarray) -> Mixture:
    """The methods' mixture, over the whole stream at once."""
    held = np.flatnonzero(cells)
    held = held[nearest_first(CELL_AZIMUTHS[held], CELL_AZIMUTHS[peak_cells(smooth(cells, 25), 0.05)])]
    return fit_mixture(CELL_AZIMUTHS[held], 300 * cells[held] / cells.sum(), Prior(1.3, 0.01))
