"""Writing ids as lines of labels with a space between them."""

from collections.abc import Iterable, Iterator

import numpy as np

from nlpcli.core.arrays import Ints
from nlpcli.tokenizers.rows import GrowingRows, byte_rows


class LabelTable:
    """Each label twice: with a space after it, and bare for the end of a line. A line end's label is LF."""

    def __init__(self, labels: Iterable[str] = ()) -> None:
        self._rows = GrowingRows(np.uint8)
        self.extend(labels)

    @property
    def size(self) -> int:
        return self._rows.size // 2

    def extend(self, labels: Iterable[str]) -> None:
        bare = list(map(str.encode, labels))
        both = [b""] * (2 * len(bare))
        both[::2], both[1::2] = [label if label == b"\n" else label + b" " for label in bare], bare
        self._rows.extend(byte_rows(both))

    def write(self, ids: Ints, is_line_end: Ints) -> bytes:
        picks = np.add(ids, ids, dtype=np.int32)
        picks[np.flatnonzero(is_line_end) - 1] |= 1
        picks[-1:] |= 1
        return self._rows.rows.join(picks).tobytes()


def continued(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """What `write` gave, with the space that is missing where a long line was written in parts."""
    is_mid_line = False
    for piece in filter(None, pieces):
        yield b" " + piece if is_mid_line and not piece.startswith(b"\n") else piece
        is_mid_line = not piece.endswith(b"\n")
