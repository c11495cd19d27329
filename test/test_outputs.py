import errno
import os
import stat

import pytest

from ssl_bnp import InputError
from ssl_bnp.io.outputs import whole_output


def contents(folder):
    return {str(path.relative_to(folder)): path.is_dir() or path.read_text() for path in folder.rglob("*")}


def write_folder(path, **options):
    with whole_output(path, **options) as draft:
        draft.mkdir()
        (draft / "a").write_text("new")


@pytest.mark.parametrize(
    ("failure", "raised", "message"),
    [
        (OSError(errno.ENOSPC, "No space left"), InputError, r"cannot write .*a\.txt: No space left$"),
        (FileNotFoundError(errno.ENOENT, "No such file", "input.wav"), FileNotFoundError, r"input\.wav"),
        (SystemExit(143), SystemExit, "143"),
    ],
)
def test_a_failure_leaves_the_earlier_file_and_nothing_else(tmp_path, failure, raised, message):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(raised, match=message), whole_output(tmp_path / "a.txt") as draft:
        draft.write_text("half")
        raise failure
    assert contents(tmp_path) == {"a.txt": "old"}


def test_a_replaced_file_keeps_its_links_and_its_privacy(tmp_path):
    (tmp_path / "private").touch(0o600)
    (tmp_path / "link.txt").symlink_to("private")
    with whole_output(tmp_path / "link.txt") as draft:
        assert draft.name == "link.txt"
        draft.write_text("new")
    assert contents(tmp_path) == {"private": "new", "link.txt": "new"}
    assert stat.S_IMODE((tmp_path / "private").stat().st_mode) == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with whole_output(tmp_path / "pipe") as draft:
        draft.write_text("new")
    assert os.read(reader, 9) == b"new" and (tmp_path / "pipe").is_fifo()
    os.close(reader)


def test_a_folder_keeps_other_files_unless_it_is_to_be_replaced(tmp_path):
    write_folder(tmp_path / "out")
    for name in "ab":
        (tmp_path / "out" / name).write_text("old")
    write_folder(tmp_path / "out")
    assert contents(tmp_path) == {"out": True, "out/a": "new", "out/b": "old"}
    write_folder(tmp_path / "out", replace_folder=True)
    assert contents(tmp_path) == {"out": True, "out/a": "new"}


def test_a_file_never_takes_the_place_of_a_folder(tmp_path):
    write_folder(tmp_path / "out")
    with pytest.raises(InputError, match=r"cannot write .*out"), whole_output(tmp_path / "out") as draft:
        draft.write_text("a file")
    assert contents(tmp_path) == {"out": True, "out/a": "new"}
