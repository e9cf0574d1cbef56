"""The tutorial is run as it is written, and shows what its commands print on a terminal 80 columns wide."""

import re
import shlex
import subprocess
from itertools import groupby
from pathlib import Path

PAGE = (Path(__file__).parent.parent / "docs" / "tutorial.md").read_text("utf-8")
EXAMPLE = re.compile(r"^\$ (.*<<END\n(?:.*\n)*?END|(?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
VARIES = "(varies)\n"


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def stages(command):
    words = shlex.split(command.replace("\\\n", ""))
    return [list(stage) for is_pipe, stage in groupby(words, "|".__eq__) if not is_pipe]


def shown_by(command, nlpcli):
    """Our own commands run in this process, which is several times quicker than leaving all to a shell."""
    if "nlpcli" not in command:
        return subprocess.run(command, shell=True, capture_output=True, text=True, check=True).stdout
    pipeline, text = stages(command), ""
    for stage in pipeline:
        if stage[0] == "nlpcli":
            text = nlpcli(*stage[1:], stdin=text, terminal=stage is pipeline[-1]).out
        else:
            text = subprocess.run(stage, input=text, capture_output=True, text=True, check=True).stdout
    lines = re.sub(r"\x1b\[[\d;]*m", "", text).strip("\n").splitlines()
    return "".join(f"{line.rstrip()}\n" for line in lines)


def test_the_commands_print_what_the_page_shows(nlpcli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in {"COLUMNS": "80", "LINES": "24", "TERM": "xterm", "NO_COLOR": "1"}.items():
        monkeypatch.setenv(name, value)
    examples = [example for block in blocks("console") for example in EXAMPLE.findall(block)]
    assert len(examples) == PAGE.count("\n$ ")
    for command, expected in examples:
        shown = shown_by(command, nlpcli)
        if expected.startswith(VARIES):
            assert shown, command
        else:
            assert shown == expected, command


def test_the_suggested_commands_and_their_options_exist(nlpcli):
    """These need a screen, a download or a long run."""
    suggested = [stage for block in blocks("sh") for line in block.splitlines() for stage in stages(line)]
    assert suggested
    for program, *arguments in suggested:
        if program == "nlpcli":
            assert "Usage:" in nlpcli(*arguments, "--help").out
