"""A scene and its YAML file. Positions are metres from a corner of the room."""

from collections.abc import Collection
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from ssl_bnp.arrays.geometry import SPEED_OF_SOUND, MicArray
from ssl_bnp.arrays.loading import ArraySpec, load_array, preset_names
from ssl_bnp.errors import InputError
from ssl_bnp.files.paths import user_path
from ssl_bnp.files.yaml_fields import Field, folded, read_yaml, suggestion
from ssl_bnp.settings import SAMPLE_RATE
from ssl_bnp.simulation.rooms import shortest_rt60
from ssl_bnp.simulation.sounds import SOUNDS
from ssl_bnp.simulation.speech import VOICES

SHIPPED_FOLDER = Path(__file__).with_name("shipped")
MAX_DURATION = 3600  # s
MAX_SOURCES = 16  # talkers, and as many noises
MAX_SIDE = 50  # m
MAX_RT60 = 3  # s
MAX_SEED = 2**32 - 1
MAX_RESPONSE_VALUES = 2**26  # taps from all sources to all microphones
WALL_CLEARANCE = 0.005  # m
ARRAY_CLEARANCE = 0.1  # m between a source and a microphone


@dataclass(frozen=True, eq=False)
class Source:
    """A talker or a noise."""

    sound: str | Path  # one of `VOICES` or `SOUNDS`, or a file
    path: np.ndarray  # rows of time, x, y and z: one for a source that stays, none for one from all around
    spans: np.ndarray  # (start, end) rows, in seconds
    level: float  # dB: of a talker, over a usual voice; of a noise, over the talkers as the array hears them
    field: Field  # that names the sound, for errors

    def position_at(self, time: float) -> np.ndarray:
        return np.array([np.interp(time, self.path[:, 0], axis) for axis in self.path[:, 1:].T])


@dataclass(frozen=True, eq=False)
class Scene:
    """All that decides a simulated recording."""

    duration: float
    sample_rate: int
    seed: int
    size: np.ndarray
    rt60: float
    array: MicArray
    rotation: np.ndarray  # turns the array's frame into the room's
    microphones: np.ndarray  # (mics, 3), in the room
    talkers: tuple[Source, ...]
    noises: tuple[Source, ...]
    snr: float  # dB, of the talkers over each microphone's own noise


def shipped_scenes() -> list[str]:
    return sorted(path.stem for path in SHIPPED_FOLDER.glob("*.yaml"))


def load_scene(name: str | PathLike[str], *, array: ArraySpec | None = None, seed: int | None = None) -> Scene:
    """A shipped scene, or that of a file. `array` and `seed` take the place of its own."""
    path = user_path(name)
    if isinstance(name, str) and folded(name) in shipped_scenes():
        path = SHIPPED_FOLDER / f"{folded(name)}.yaml"
    elif not path.suffix and not path.is_file():
        raise InputError(f"no scene or file is called {str(name)!r}; {suggestion(str(name), shipped_scenes())}")
    top = read_yaml(path)
    fields = top.mapping(["duration", "room", "array"], ["talkers", "noises", "snr", "sample_rate", "seed"])
    if seed is None:
        seed = fields["seed"].integer(0, MAX_SEED) if "seed" in fields else 0
    elif not 0 <= seed <= MAX_SEED:
        raise InputError(f"seed must be from 0 to {MAX_SEED}, not {seed}")
    duration = fields["duration"].number(0.5, MAX_DURATION)
    size, rt60 = _room(fields["room"])
    mic_array, rotation, microphones = _mounted_array(fields["array"], array, size)
    rate = mic_array.sample_rate or SAMPLE_RATE.default
    rate = fields["sample_rate"].integer(*SAMPLE_RATE.limits or ()) if "sample_rate" in fields else rate
    stage = _Stage(duration, size, microphones)
    talkers = tuple(map(stage.talker, fields["talkers"].items(MAX_SOURCES))) if "talkers" in fields else ()
    noises = tuple(map(stage.noise, fields["noises"].items(MAX_SOURCES))) if "noises" in fields else ()
    if (load := len(talkers + noises) * len(microphones) * max(rt60, 0.5) * rate) > MAX_RESPONSE_VALUES:
        raise top.error(
            f"sources x microphones x rt60 x sample_rate is {load:.0f}, over the limit of {MAX_RESPONSE_VALUES}"
        )
    snr = _decibels(fields, "snr", 30)
    return Scene(duration, rate, seed, size, rt60, mic_array, rotation, microphones, talkers, noises, snr)


def _decibels(fields: dict[str, Field], key: str, default: float) -> float:
    return fields[key].number(-60, 120) if key in fields else default


def _room(field: Field) -> tuple[np.ndarray, float]:
    fields = field.mapping(["size", "rt60"])
    size, rt60 = np.array(fields["size"].numbers(3, 1, MAX_SIDE)), fields["rt60"].number(0, MAX_RT60)
    # No room falls silent before sound has crossed it.
    shortest = np.ceil(100 * max(shortest_rt60(size), np.linalg.norm(size) / SPEED_OF_SOUND)) / 100
    if 0 < rt60 < shortest:
        raise fields["rt60"].error(f"a room of this size needs at least {shortest:g} s, or 0 for no echoes")
    return size, rt60


def _check_inside(field: Field, points: np.ndarray, size: np.ndarray, what: str) -> None:
    if not np.all((points >= WALL_CLEARANCE) & (points <= size - WALL_CLEARANCE)):
        corner = ", ".join(f"{side:g}" for side in size)
        raise field.error(f"{what} is outside the room or in a wall; the room runs from [0, 0, 0] to [{corner}]")


def _beside(field: Field) -> Path:
    """The file that `field` names, from the scene file's folder."""
    return Path(field.file).parent / user_path(field.text())


def _mounted_array(
    field: Field, override: ArraySpec | None, size: np.ndarray
) -> tuple[MicArray, np.ndarray, np.ndarray]:
    fields = field.mapping(["model", "position"], ["rotation"])
    array = _model(fields["model"]) if override is None else load_array(override)
    angles = fields["rotation"].numbers(3, -360, 360) if "rotation" in fields else (0, 0, 0)
    rotation = Rotation.from_euler("xyz", angles, degrees=True).as_matrix()
    microphones = array.microphones @ rotation.T + fields["position"].numbers(3)
    _check_inside(fields["position"], microphones, size, "a microphone")
    return array, rotation, microphones


def _model(field: Field) -> MicArray:
    spec: ArraySpec
    if field.is_list:
        spec = [row.numbers(3) for row in field.items()]
    elif folded(field.text()) in preset_names() or not Path(field.text()).suffix:
        spec = field.choice(preset_names())
    else:
        spec = _beside(field)
    try:
        return load_array(spec)
    except InputError as error:
        raise field.error(str(error)) from error


@dataclass(frozen=True)
class _Stage:
    """Reads sources, and checks them against the time and the space that there is."""

    duration: float
    size: np.ndarray
    microphones: np.ndarray

    def talker(self, field: Field) -> Source:
        fields = field.mapping(["speech"], ["position", "path", "when", "level"])
        if "position" not in fields and "path" not in fields:
            raise field.error("position or path is missing")
        return self._source(fields, fields["speech"], VOICES, _decibels(fields, "level", 0))

    def noise(self, field: Field) -> Source:
        fields = field.mapping(["sound", "snr"], ["position", "path", "when"])
        return self._source(fields, fields["sound"], SOUNDS, -_decibels(fields, "snr", 0))

    def _source(self, fields: dict[str, Field], named: Field, shipped: Collection[str], level: float) -> Source:
        sound = _beside(named) if Path(named.text()).suffix else named.choice(shipped)
        if isinstance(sound, Path) and not sound.is_file():
            raise named.error(f"there is no file {sound}")
        spans = self._spans(fields["when"]) if "when" in fields else np.array([[0, self.duration]])
        return Source(sound, self._path(fields), spans, level, named)

    def _spans(self, field: Field) -> np.ndarray:
        items = field.items()
        spans: list[tuple[float, ...]] = []
        for item in items if items and items[0].is_list else [field]:  # one span needs no second brackets
            start, end = item.numbers(2, 0, self.duration)
            if end < start + 0.01:
                raise item.error("a span is [start, end], and must end after it starts")
            if spans and start < spans[-1][1]:
                raise item.error("starts before the span ahead of it ends")
            spans.append((start, end))
        return np.array(spans)

    def _path(self, fields: dict[str, Field]) -> np.ndarray:
        if "path" not in fields:
            return np.array([[0, *self._point(fields["position"])]] if "position" in fields else np.zeros((0, 4)))
        if "position" in fields:
            raise fields["path"].error("give a position or a path, not both")
        rows: list[np.ndarray] = []
        for item in fields["path"].items():
            stop = item.mapping(["time", "position"])
            time = stop["time"].number(0, self.duration)
            if rows and time <= rows[-1][0]:
                raise stop["time"].error("must be later than the time ahead of it")
            rows.append(np.array([time, *self._point(stop["position"], rows[-1][1:] if rows else None)]))
        if not rows:
            raise fields["path"].error("is empty")
        return np.array(rows)

    def _point(self, field: Field, before: np.ndarray | None = None) -> np.ndarray:
        """A place in the room that is clear of the array, as is the straight way there from `before`."""
        point = np.array(field.numbers(3))
        _check_inside(field, point, self.size, "this")
        way = np.zeros(3) if before is None else before - point
        along = ((self.microphones - point) @ way / max(way @ way, 1e-12)).clip(0, 1)
        if np.linalg.norm(point + along[:, None] * way - self.microphones, axis=1).min() < ARRAY_CLEARANCE:
            raise field.error(f"brings the source within {ARRAY_CLEARANCE:g} m of a microphone")
        return point
