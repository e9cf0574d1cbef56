"""Timing whole processes side by side. Every benchmark here is built on this."""

import compileall
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
NLPCLI = [sys.executable, "-m", "nlpcli"]
IMPORT_BASELINE = [sys.executable, "-c", "import numpy, click"]

# Where these are set, they hold numpy to an older processor's kernels. Both sides run without them.
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
} | {"PYTHONPATH": str(ROOT)}

Command = Sequence[object] | str  # a string goes to the shell, for pipelines


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float  # peak resident memory; never less than this script's own, so keep that small
    stdout: str


def run(command: Command) -> Run:
    words = ["bash", "-o", "pipefail", "-c", command] if isinstance(command, str) else list(map(str, command))
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        began = time.perf_counter()
        process = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, env=ENVIRONMENT
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        stdout.seek(0)
        stderr.seek(0)
        if status:
            sys.exit(f"{' '.join(words)} failed:\n{stderr.read().decode(errors='replace')}")
        peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Run(seconds, peak_bytes / 1e6, stdout.read().decode(errors="replace"))


def race(commands: Mapping[str, Command], repeats: int = 3) -> dict[str, Run]:
    """Run the commands in turn, `repeats` times over, and give each one's median run."""
    rounds = [{name: run(command) for name, command in commands.items()} for _ in range(repeats)]
    medians = {name: statistics.median_low(each[name].seconds for each in rounds) for name in commands}
    return {name: each[name] for name in commands for each in rounds if each[name].seconds == medians[name]}


def print_machine() -> None:
    """Each benchmark's first call, which also writes our bytecode, as installing does."""
    compileall.compile_dir(ROOT / "nlpcli", quiet=1)
    probe = "import numpy, threadpoolctl; print(threadpoolctl.threadpool_info()[0].get('architecture'))"
    kernel = run([sys.executable, "-c", probe]).stdout.strip()
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}, BLAS {kernel}")


def print_row(*cells: object) -> None:
    """A row of a Markdown table, printed as soon as it is measured."""
    shown = [f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells]
    print(f"| {' | '.join(shown)} |", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))
