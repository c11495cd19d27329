"""Each setting once, with its unit, range and meaning. CLI options and ROS parameters derive from here."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from ssl_bnp.errors import InputError


@dataclass(frozen=True)
class Setting:
    """A number within `limits`, one of `choices`, or a free value of the default's type."""

    name: str
    default: Any
    meaning: str
    unit: str = ""
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()

    def check(self, value: Any) -> Any:
        """Return `value`, or raise `InputError` with what is allowed."""
        if self.choices and value not in self.choices:
            raise InputError(f"{self.name} must be one of {', '.join(self.choices)}, not {value!r}")
        if self.limits and not (isinstance(value, Real) and self.limits[0] <= float(value) <= self.limits[1]):
            allowed = f"{self.limits[0]:g} to {self.limits[1]:g} {self.unit}".strip()
            raise InputError(f"{self.name} must be from {allowed}, not {value!r}")
        return value


METHOD = Setting(
    "method",
    "steered",
    "steered takes any array; ahb needs a uniform ring; dma needs four microphones in a cross",
    choices=("steered", "ahb", "dma"),
)
MIN_CONFIDENCE = Setting(
    "min_confidence",
    0.5,
    "report a talker from this confidence up: lower misses fewer talkers, higher gives fewer ghosts",
    limits=(0.05, 0.95),
)
HOLD_TIME = Setting(
    "hold_time", 30.0, "how long a silent talker stays listed and keeps their id", "s", limits=(0.0, 3600.0)
)
SAMPLE_RATE = Setting("sample_rate", 16000, "samples a second in each channel", "Hz", limits=(16000, 192000))

LOCALIZER_SETTINGS = (METHOD, MIN_CONFIDENCE, HOLD_TIME)
