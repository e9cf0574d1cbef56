"""A command in a pseudo-terminal that reads all it is sent, as a fast terminal would. Linux only.

    python benchmarks/tui_terminal.py SIGN [KEYS SIGN]... -- ARGUMENTS

runs the app until it has drawn each sign, and presses the keys between them.
"""

import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

from measure import ENVIRONMENT, NLPCLI

# A terminal that answers this question is told where each frame ends.
_QUESTION, _ANSWER, _FRAME_END = b"\x1b[?2026$p", b"\x1b[?2026;2$y", b"\x1b[?2026l"


class Terminal:
    def __init__(self, *arguments, size=(160, 48), stdin=None):
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        self.frames = self.bytes = 0
        self.began = time.perf_counter()
        self._process = subprocess.Popen(
            [*NLPCLI, *map(str, arguments)],
            stdin=stdin or theirs,
            stdout=theirs,
            stderr=theirs,
            env=ENVIRONMENT | {"TERM": "xterm-256color", "COLORTERM": "truecolor"},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(theirs, termios.TIOCSCTTY, 0),
        )
        os.close(theirs)

    def press(self, keys):
        os.write(self._ours, keys.encode())

    def watch(self, seconds):
        deadline = time.perf_counter() + seconds
        while (left := deadline - time.perf_counter()) > 0:
            self._read(left)

    def wait_for(self, text):
        """The moment at which `text` is next drawn."""
        recent = b""
        while text.encode() not in recent:
            if not (data := self._read(20)):
                raise TimeoutError(f"never saw {text}")
            recent = recent[-100:] + data
        return time.perf_counter()

    def wait_for_frame(self):
        """The moment at which the next frame is complete."""
        return self.wait_for(_FRAME_END.decode())

    @property
    def cpu_seconds(self):
        """Of all the app's threads, without its child processes."""
        return time.clock_gettime((~self._process.pid << 3) | 2)  # as clock_getcpuclockid(3) makes it

    @property
    def megabytes(self):
        pages = int(Path(f"/proc/{self._process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6

    def _read(self, seconds):
        if not select.select([self._ours], [], [], seconds)[0]:
            return b""
        data = os.read(self._ours, 1 << 20)
        if _QUESTION in data:
            os.write(self._ours, _ANSWER)
        self.frames += data.count(_FRAME_END)
        self.bytes += len(data)
        return data

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.terminate()
        try:
            while self._read(10):
                pass
        except OSError:  # how a pseudo-terminal says that the other side has gone
            self._process.wait()
        os.close(self._ours)


if __name__ == "__main__":
    steps = sys.argv[1 : sys.argv.index("--")]
    with Terminal(*sys.argv[len(steps) + 2 :]) as terminal:
        for keys, sign in zip(["", *steps[1::2]], steps[::2], strict=True):
            terminal.press(keys)
            terminal.wait_for(sign)
