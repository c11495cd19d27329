"""The microphone geometries of Acoular and HARK. Both are XML in metres, with a channel for each microphone."""

import math
import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring

from ssl_bnp.arrays.geometry import MicArray
from ssl_bnp.errors import InputError
from ssl_bnp.files.text import parse_number, read_text


def read_xml(path: Path) -> MicArray | None:
    """None for XML of another kind."""
    text = read_text(path).lstrip()
    if "<!ENTITY" in text:  # a few lines of them can expand to gigabytes
        raise InputError(f"{path} defines XML entities; write their values in place")
    try:
        root = fromstring(text)
        if root.tag not in _READERS:
            return None
        points = _READERS[root.tag](root)
        microphones: Any = [[_number(point, axis, n) for axis in "xyz"] for n, point in enumerate(points)]
        return MicArray(microphones, tuple(range(len(points))), len(points), path.name)
    except ParseError as error:
        raise InputError(f"{path} is not valid XML: {error}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _acoular_points(root: Element) -> list[Element]:
    """In the order of the file; their names mean nothing to Acoular."""
    if not (points := list(root.iter("pos"))):
        raise InputError("there is no <pos> element")
    return points


def _hark_points(root: Element) -> list[Element]:
    """In the order of their ids. HARK keeps the places of sources in files of the same form."""
    groups = [group for group in root.iter("positions") if group.get("type", "").strip().lower() == "microphone"]
    if len(groups) != 1 or not (points := groups[0].findall("position")):
        raise InputError('HARK\'s file of microphones has one <positions type="microphone">, of <position> elements')
    if (system := groups[0].get("coordinate", "cartesian")).strip().lower() != "cartesian":
        raise InputError(f"the coordinates must be cartesian, not {system!r:.40}")
    by_id = {_number(point, "id", n): point for n, point in enumerate(points)}
    if len(by_id) < len(points):
        raise InputError("two microphones have the same id")
    for channels in root.iter("channels"):
        if re.findall(r"\d+", channels.get("use", "")) not in ([], [str(n) for n in range(len(points))]):
            raise InputError("<channels> picks or reorders channels; remove it, and give them by the channels option")
    return [by_id[number] for number in sorted(by_id)]


def _number(point: Element, name: str, index: int) -> float:
    text = point.get(name, "")
    if not math.isfinite(value := parse_number(text)):
        raise InputError(
            f"microphone {index} (from 0): {name} must be a number with a decimal point and no unit, not {text!r:.40}"
        )
    return value


_READERS = {"MicArray": _acoular_points, "hark_xml": _hark_points}
