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
    sources = re.findall(r"`((?:nlpcli|benchmarks|tests|core|files|nn|tasks|cli|tui)/[\w/]+\.py)`", text)
    assert [
        name for name in sources if not ((ROOT / name).exists() or (ROOT / "nlpcli" / name).exists())
    ] == []
