"""Each page's examples run in order, in a folder of their own, through `rehearse.py`.

A `console` block must print what it shows on a terminal 80 columns wide; "(varies)" allows anything.
An `sh` or `python` block must succeed, with training cut to a few steps. `files/PAGE.sh`, if there is one,
first makes the files that the page supposes its reader to have.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
BLOCK = re.compile(r"^```(sh|console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
TRANSCRIPT = re.compile(r"^\$ (.*<<END\n(?:.*\n)*?END|(?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

PYTHON = shlex.quote(sys.executable)
PRELUDE = f"""
set -e -o pipefail
python() {{ {PYTHON} "$@"; }}
nlpcli() {{ python {shlex.quote(str(HERE / "rehearse.py"))} "$@" || [ $? = 141 ]; }}
make() {{ grep -q "^$1:" {shlex.quote(str(ROOT / "Makefile"))}; }}
"""


def shown_by(script, kind, folder):
    screen = folder / ".screen"
    terminal = {"COLUMNS": "80", "LINES": "24", "TERM": "xterm", "NO_COLOR": "1"}
    environment = os.environ | terminal | {"EXAMPLE": kind, "SCREEN": str(screen), "ROOT": str(ROOT)}
    with screen.open("wb") as stdout:
        streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": subprocess.PIPE}
        ended = subprocess.run(["bash", "-c", PRELUDE + script], cwd=folder, env=environment, **streams)
    assert ended.returncode == 0, f"{script}\n{ended.stderr.decode()}"
    lines = re.sub(r"\x1b\[[\d;]*m", "", screen.read_text("utf-8", "replace")).strip("\n").splitlines()
    return "".join(f"{line.rstrip()}\n" for line in lines)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda page: page.stem
)
def test_the_examples_run(page, tmp_path):
    if (files := HERE / "files" / f"{page.stem}.sh").exists():
        shown_by(files.read_text("utf-8"), "sh", tmp_path)
    for kind, block in BLOCK.findall(page.read_text("utf-8")):
        if kind == "python":
            (tmp_path / "example.py").write_text(block, "utf-8")
            shown_by("nlpcli --python example.py", kind, tmp_path)
        elif kind == "sh":
            shown_by(block, kind, tmp_path)
        else:
            assert block.startswith("$ ")
            for command, expected in TRANSCRIPT.findall(block):
                shown = shown_by(command, kind, tmp_path)
                assert shown if expected.startswith("(varies)\n") else shown == expected, (
                    f"{command}\n{shown}"
                )
