"""Outputs that appear whole or not at all, and leave an earlier one as it was if they fail."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from ssl_bnp.errors import InputError


def write_error(path: str | PathLike[str], error: Exception) -> InputError:
    return InputError(f"cannot write {path}: {getattr(error, 'strerror', None) or error}")


@contextmanager
def whole_output(path: str | PathLike[str], *, replace_folder: bool = False) -> Iterator[Path]:
    """A draft's path, at which to make a file or a folder. It becomes `path` if the context ends without error.

    A folder's files join those of an earlier folder, unless `replace_folder` discards that one. Nest the contexts
    of outputs that belong together, so that none appears before all are written.
    """
    target = Path(os.path.realpath(path))  # a link keeps pointing at the output
    with ExitStack() as stack:
        try:
            if Path(path).exists() and not (target.is_file() or target.is_dir()):
                draft = target = Path(path)  # a device or a pipe holds nothing to lose, and must stay one
            else:
                # Inside a folder that stays, which may be a mount point or lie in one that is read-only.
                beside = target if target.is_dir() and not replace_folder else target.parent
                scratch = Path(stack.enter_context(TemporaryDirectory(prefix=".ssl-bnp-", dir=beside)))
                draft = scratch / (Path(path).name if Path(path).name not in ("", "..") else "output")
        except OSError as error:
            raise write_error(path, error) from error
        try:
            yield draft
            if draft != target:
                _flush(draft)
                _publish(draft, target, replace_folder)
        except OSError as error:
            is_about_another = error.filename and not str(error.filename).startswith(str(draft))
            if is_about_another or isinstance(error, BrokenPipeError):
                raise
            raise write_error(path, error) from error


def _flush(draft: Path) -> None:
    """Otherwise a power cut can leave the new name on an empty file."""
    for file in filter(Path.is_file, (draft, *draft.rglob("*"))):
        with file.open("rb+") as opened:
            os.fsync(opened)


def _publish(draft: Path, target: Path, replace_folder: bool) -> None:
    if not (draft.is_dir() and target.is_dir()):
        if target.is_file() and draft.is_file():
            shutil.copymode(target, draft)  # a private file stays private
        draft.replace(target)
    elif replace_folder:
        earlier = draft.with_name("1" if draft.name == "0" else "0")  # goes with the scratch folder
        try:
            target.rename(earlier)
            draft.rename(target)
        finally:
            if not target.exists():
                earlier.rename(target)
    else:
        for entry in sorted(draft.iterdir()):
            _publish(entry, target / entry.name, replace_folder)
