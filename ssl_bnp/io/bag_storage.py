"""The files of a bag, also where its recorder was killed and left no index."""

import re
import struct
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from rosbags.rosbag2.reader import DirectoryReader, Reader
from rosbags.rosbag2.storage_mcap import McapReader

from ssl_bnp.errors import InputError

_MCAP_MAGIC = b"\x89MCAP0\r\n"
_RECORD_HEAD = struct.Struct("<BQ")  # opcode and length


class _UnclosedMcap(McapReader):
    """Scans an MCAP file that has no footer, up to its last whole record."""

    messages = McapReader.messages_scan

    def open(self) -> None:
        self.bio = self.path.open("rb")
        size = self.path.stat().st_size
        self.data_start = self.data_end = len(_MCAP_MAGIC)
        while self.bio.seek(self.data_end) + _RECORD_HEAD.size <= size:
            opcode, length = _RECORD_HEAD.unpack(self.bio.read(_RECORD_HEAD.size))
            if opcode == 0 or self.bio.tell() + length > size:  # a power cut can leave zeros
                break
            self.data_end = self.bio.tell() + length
        self.meta_scan()
        assert self.statistics
        counts = self.statistics.channel_message_counts
        self.connections = [c._replace(msgcount=counts.get(c.id, 0)) for c in self.connections]
        duration = max(self.statistics.end_time - self.statistics.start_time, 0)
        self.metadata = self.metadata._replace(duration=duration)


def check_sqlite_path(path: Path) -> None:
    """rosbags hands the path to SQLite as a URI, which would then name another file."""
    if found := re.search(r"[?#]|%[0-9A-Fa-f]{2}", str(path)):
        raise InputError(f"{path}: the path of an SQLite bag cannot hold {found[0]!r}; rename it")


def _is_unclosed_mcap(path: Path) -> bool:
    if path.suffix != ".mcap":
        return False
    with path.open("rb") as file:
        start = file.read(len(_MCAP_MAGIC))
        file.seek(max(path.stat().st_size - len(_MCAP_MAGIC), len(start)))
        return _MCAP_MAGIC.startswith(start) and file.read() != _MCAP_MAGIC


def open_storages(path: Path, stack: ExitStack) -> tuple[list[Any], bool]:
    """rosbags' readers of a bag's folder or file, in order of time, and whether the bag was cut short."""
    # A split bag's files end in _0, _1 ... _10.
    found = [*path.glob("*.mcap"), *path.glob("*.db3")] if path.is_dir() else [path]
    files = sorted(found, key=lambda file: (len(file.name), file.name))
    for file in (file for file in files if file.suffix == ".db3"):
        check_sqlite_path(file)
        journal = Path(f"{file}-wal")
        if journal.exists() and journal.stat().st_size:
            raise InputError(
                f"part of {file} is still in its journal; end the recording, or mend the file with "
                "`sqlite3 FILE 'PRAGMA wal_checkpoint'`"
            )
    unclosed = [file for file in files if _is_unclosed_mcap(file)]
    cut_short = bool(unclosed) or (path.is_dir() and not (path / "metadata.yaml").exists())
    if cut_short and any(path.glob("*.zstd")):
        raise InputError(f"{path} was cut short and holds compressed files; unpack them with `zstd -d --rm`")
    storages: list[Any] = []
    for part in [file for file in files if file.stat().st_size] if cut_short else [path]:
        storage: Any = _UnclosedMcap(part) if part in unclosed else Reader(part).storage
        storage.open()
        stack.callback(storage.close)
        # A folder's reader leaves out topics whose QoS is not the same in metadata.yaml and in the files.
        is_plain_folder = isinstance(storage, DirectoryReader) and storage.metadata.compression_mode != "message"
        storages += storage.storages if is_plain_folder else [storage]
    return storages, cut_short
