"""Text and numbers as people type them."""

import math
from os import PathLike
from pathlib import Path

from ssl_bnp.errors import InputError

MAX_BYTES = 128 * 1024


def read_text(path: str | PathLike[str]) -> str:
    """A small text file, with plain spaces for tabs and for those of a web page."""
    try:
        # Stray bytes, as in a comment's accents, must not make the rest unreadable.
        with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text")
    if len(text) > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES // 1024} KiB")
    return text.expandtabs(4).replace("\N{NO-BREAK SPACE}", " ")


def parse_number(text: str) -> float:
    """NaN if `text` is none."""
    try:
        return float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan
