"""Count and locate the people who speak around a microphone array."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ssl_bnp.arrays.geometry import MicArray
    from ssl_bnp.arrays.loading import load_array
    from ssl_bnp.clips import localize
    from ssl_bnp.errors import InputError
    from ssl_bnp.localizer import Localizer
    from ssl_bnp.results import Result, Speaker, Turn
    from ssl_bnp.separation.voice import VOICE_RATE, Voice

__all__ = [
    "VOICE_RATE",
    "InputError",
    "Localizer",
    "MicArray",
    "Result",
    "Speaker",
    "Turn",
    "Voice",
    "load_array",
    "localize",
]

# Loaded on first use, so that `ssl-bnp --help` and `ssl_bnp.msg` do not wait for SciPy.
_MODULES = {
    "InputError": "errors",
    "Localizer": "localizer",
    "MicArray": "arrays.geometry",
    "Result": "results",
    "Speaker": "results",
    "Turn": "results",
    "VOICE_RATE": "separation.voice",
    "Voice": "separation.voice",
    "load_array": "arrays.loading",
    "localize": "clips",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'ssl_bnp' has no attribute {name!r}")
    return getattr(import_module(f"ssl_bnp.{_MODULES[name]}"), name)
