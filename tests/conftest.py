import io
import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

from nlpcli.cli.main import run

ROOT = Path(__file__).parent.parent

# Tests keep out of the user's cache, and child processes run this checkout.
os.environ["NLPCLI_CACHE"] = str(ROOT / ".pytest_cache" / "nlpcli")
os.environ["PYTHONPATH"] = str(ROOT)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of them would compile the source again
# A run in the background ignores Ctrl-C, and its children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@dataclass
class Outcome:
    code: int
    stdout: bytes
    err: str

    @property
    def out(self):
        assert self.code == 0, self.err
        return self.stdout.decode()

    @property
    def records(self):
        return [json.loads(line) for line in self.out.split("\n")[:-1]]

    @property
    def error(self):
        """The one line that a failure ends in."""
        assert self.code in (1, 2), self.err
        *_, last = self.err.splitlines()
        assert last.startswith("nlpcli: ") and "Traceback" not in self.err
        return last


class Stream(io.BytesIO):
    def __init__(self, data=b"", terminal=False):
        super().__init__(data)
        self.terminal = terminal

    def isatty(self):
        return self.terminal


@pytest.fixture(scope="session")
def nlpcli():
    """Runs a command in this process: `nlpcli("score", model, stdin="text").out`."""

    def call(*arguments, stdin=b"", terminal=False):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        raw = {
            "stdin": Stream(data or b"", data is None),
            "stdout": Stream(terminal=terminal),
            "stderr": Stream(),
        }
        streams = {name: io.TextIOWrapper(each, "utf-8", write_through=True) for name, each in raw.items()}
        with mock.patch.multiple(sys, **streams):
            code = run([str(argument) for argument in arguments])
        return Outcome(code, raw["stdout"].getvalue(), raw["stderr"].getvalue().decode())

    return call


@pytest.fixture
def spawn():
    """Starts a command as a real process with three pipes, and ends it after the test."""
    processes = []

    def start(*arguments, **settings):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [sys.executable, "-m", "nlpcli", *map(str, arguments)]
        processes.append(subprocess.Popen(command, **pipes | settings))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()
