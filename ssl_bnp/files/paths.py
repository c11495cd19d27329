"""Paths as people type them."""

import os
from os import PathLike
from pathlib import Path


def user_path(path: str | PathLike[str]) -> Path:
    """With the home folder for `~`, which a shell leaves alone in `bag:=~/talk` and in files."""
    return Path(os.path.expanduser(path))  # noqa: PTH111  (pathlib's raises for an unknown user)
