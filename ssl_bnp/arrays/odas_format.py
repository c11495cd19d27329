"""The array in a configuration file of ODAS, which is written in libconfig's syntax."""

import re
from pathlib import Path
from typing import Any

from ssl_bnp.arrays.geometry import MAX_CHANNELS, MicArray
from ssl_bnp.errors import InputError
from ssl_bnp.files.text import read_text
from ssl_bnp.files.yaml_fields import MAX_DEPTH
from ssl_bnp.settings import SAMPLE_RATE

# A string or a block comment that is left open runs to the end, which keeps the scan linear.
_TOKEN = re.compile(
    r"""(?:\#|//)[^\n]* | /\*.*?(?:\*/|\Z) | ("(?:[^"\\]|\\.)*"? | [(){}\[\]=:] | [^\s(){}\[\]=:,;"\#/]+)""",
    re.VERBOSE | re.DOTALL,
)


def read_odas(path: Path) -> MicArray:
    """Positions, channel map, channel count and sample rate. ODAS counts channels from 1."""
    text = read_text(path)
    try:
        config = parse_config(text)
        microphones: Any = [[float(x) for x in mic["mu"]] for mic in config["general"]["mics"]]
        channels = tuple(int(channel) - 1 for channel in config["mapping"]["map"])
        count, rate = int(config["raw"]["nChannels"]), int(config["raw"]["fS"])
        if not all(0 <= channel < count <= MAX_CHANNELS for channel in channels):
            raise InputError(f"map must count from 1 to nChannels, which is at most {MAX_CHANNELS}")
        return MicArray(microphones, channels, count, path.name, SAMPLE_RATE.check(rate))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except KeyError as error:
        raise InputError(f"{path} is not a whole ODAS configuration: it lacks {error.args[0]}") from error
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: mu, map, nChannels and fS must hold plain numbers") from error


def parse_config(text: str) -> Any:
    """Groups become dicts, lists and arrays become lists, and values stay text."""
    stack: list[list[Any]] = [[]]
    for token in filter(None, _TOKEN.findall(text)):
        if token in ("(", "[", "{"):
            stack.append([])
        elif token in (")", "]", "}") and len(stack) > 1:
            items = stack.pop()
            stack[-1].append(_group(items) if token == "}" else items)
        else:
            stack[-1].append(token)
        if len(stack) > MAX_DEPTH:
            raise InputError(f"nested deeper than the limit of {MAX_DEPTH} levels")
    if len(stack) > 1:
        raise InputError("a bracket is never closed")
    return _group(stack[0])


def _group(items: list[Any]) -> dict[str, Any]:
    return {str(key): value for key, sign, value in zip(items, items[1:], items[2:]) if sign in ("=", ":")}
