"""Splitting a long text quickly: it is cut into short chunks, and each distinct chunk is split only once.

The rules stay in `Splitter`, which is asked where cutting is safe and what tokens a chunk holds.
"""

import string
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nlpcli.core.arrays import Array, Ints
from nlpcli.core.kernels import kernel
from nlpcli.tokenizers.base import LINE_END, UNKNOWN
from nlpcli.tokenizers.bpe.lexicon import Lexicon
from nlpcli.tokenizers.bpe.rows import GrowingRows, Rows, rows_of, with_slack
from nlpcli.tokenizers.splitting import Splitter

_MOST_MEMORY = 1 << 25  # then the table is emptied; the common chunks are soon learned again
_CHUNKS_AT_ONCE = 1 << 16


class ChunkTable:
    """Remembers the token numbers of the chunks that it has met."""

    def __init__(self, splitter: Splitter, end: str, number: Callable[[list[str]], Ints]) -> None:
        """`number` gives each token's number, and -1 for `end`, a token that marks where a chunk ends."""
        self._fold = splitter.fold
        self._split = replace(splitter, lower=False).split
        self._safe_cuts = _safe_cuts(splitter)
        self._end, self._number = f" {end} ".encode(), number
        self._chunks, self._tokens = Lexicon(), GrowingRows(np.int32)

    def numbers(self, text: str) -> Ints:
        """The numbers of the tokens of `text`, which must not be empty or hold `end`."""
        data = np.frombuffer(self._fold(text).encode("utf-8", "surrogatepass"), np.uint8)
        cuts = np.empty(len(data) + 1, np.int64)
        count = _find_cuts(data, self._safe_cuts, cuts)
        chunks = Rows(with_slack(data), cuts[: count + 1])
        batches = [
            chunks.between(first, first + _CHUNKS_AT_ONCE) for first in range(0, count, _CHUNKS_AT_ONCE)
        ]
        return np.concatenate([self._look_up(batch) for batch in batches])

    def _look_up(self, chunks: Rows) -> Ints:
        if self._chunks.memory > _MOST_MEMORY:
            self._chunks, self._tokens = Lexicon(), GrowingRows(np.int32)
        found = self._chunks.number(chunks)
        new = self._chunks.words.between(self._tokens.size, self._chunks.size).to_bytes()
        new_text = self._end.join([*new, b""]).decode("utf-8", "surrogatepass")
        numbers = self._number(self._split(new_text))
        lengths = np.diff(np.flatnonzero(numbers < 0), prepend=-1) - 1
        self._tokens.extend(rows_of(numbers[numbers >= 0], lengths))
        return self._tokens.rows.join(found)


def _safe_cuts(splitter: Splitter) -> Array:
    """For each pair of bytes, whether no token can span them. Finer chunks are oftener repeats."""
    is_safe = np.zeros((256, 256), np.uint8)
    is_safe[:, ord(" ")] = is_safe[:, ord(LINE_END)] = is_safe[ord(LINE_END), :] = True
    letters = list(string.ascii_letters.encode())
    for mark in set(string.punctuation) - set(UNKNOWN):
        if splitter.split(f"a{mark}a") == ["a", mark, "a"]:
            is_safe[letters, ord(mark)] = is_safe[ord(mark), letters] = True
    return is_safe.ravel()


@kernel
def _find_cuts(data: Array, safe_cuts: Array, cuts: Ints) -> int:
    """Chunk `k` is `data[cuts[k] : cuts[k + 1]]`. Gives the number of chunks."""
    cuts[0], count = 0, np.uint64(1)
    for at in range(1, len(data)):
        cuts[count] = at  # written every time and kept only at a cut, which saves a branch
        count += safe_cuts[data[at - 1] * 256 + data[at]]
    cuts[count] = len(data)
    return int(count)
