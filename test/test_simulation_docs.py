"""The examples of docs/simulation.md, docs/methods.md and docs/bags.md, run in the order of the page."""

import re
import shlex
from pathlib import Path

import pytest

from ssl_bnp.cli.main import main

DOCS = Path(__file__).parents[1] / "docs"


def examples(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    ("page", "results"),
    [
        ("simulation.md", ["meeting.png", "take1.truth.csv", "office_bag/metadata.yaml"]),
        ("methods.md", ["dma_paper.wav"]),
        ("bags.md", ["talk_speakers/metadata.yaml", "talk_dma/metadata.yaml"]),
    ],
)
def test_the_examples_run(page, results, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language, text in examples(page):
        if language == "bash":
            for line in text.splitlines():
                program, *arguments = shlex.split(line, comments=True)
                assert (program, main(arguments)) == ("ssl-bnp", 0), line
        elif language == "python":
            exec(text, {})
        elif language != "text":
            Path(text.split()[1]).write_text(text)  # its first line is "# NAME"
    assert all(Path(name).is_file() for name in results)


def test_the_error_is_the_one_shown(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blocks = dict(reversed(examples("simulation.md")))  # the first of each language
    Path("office.yaml").write_text(blocks["yaml"].replace("[2, 3.5, 1.2]", "[2, 35, 1.2]"))
    assert main(["simulate", "office.yaml"]) == 1
    assert capsys.readouterr().err == blocks["text"]
