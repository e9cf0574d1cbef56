import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_command_reference_is_current():
    maker = runpy.run_path(str(ROOT / "docs" / "make_commands.py"))
    assert maker["PAGE"].read_text("utf-8") == maker["page"](), "run: python docs/make_commands.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_named_source_files_exist(page):
    text = page.read_text("utf-8")
    links = re.findall(r"\]\((?!http)([\w./-]+)(?:#[\w-]*)?\)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    for link, anchor in re.findall(r"\]\((?!http)([\w./-]*)#([\w-]+)\)", text):
        headings = re.findall(
            r"^#+ (.*)", (page.parent / (link or page.name)).read_text("utf-8"), re.MULTILINE
        )
        assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], link
    sources = re.findall(r"`(\w+/[\w/]+\.py)`", text)
    assert [
        name for name in sources if not ((ROOT / name).exists() or any((ROOT / "nlpcli").rglob(name)))
    ] == []
