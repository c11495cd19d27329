"""The examples of the README and docs/python.md, and the links of every page."""

import re
from pathlib import Path

import numpy as np
import pytest
from commands import run

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


@pytest.fixture(scope="module")
def meeting(tmp_path_factory):
    folder = tmp_path_factory.mktemp("meeting")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert run("simulate", "meeting").status == 0
        yield


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_find_the_meetings_three_talkers(page, meeting):
    names = {}
    for code in re.findall(r"^```python\n(.*?)^```", (CHECKOUT / page).read_text("utf-8"), re.S | re.M):
        exec(code, names)
    found = sorted(np.degrees([speaker.azimuth for speaker in names["result"].speakers]))
    assert found == pytest.approx([-99, 30, 129], abs=3)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
