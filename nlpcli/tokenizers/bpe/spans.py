"""Sparing the regular expression: each distinct span between two spaces goes through it only once.

Under every well-known pattern a word ends where a space follows something visible, whatever else is near.
"""

from collections.abc import Callable

import numpy as np

from nlpcli.tokenizers.bpe.lexicon import Lexicon
from nlpcli.tokenizers.bpe.rows import GrowingRows, Rows, rows_of, with_slack

_MEMORY = 40_000_000  # bytes; then the spans are forgotten
_IS_VISIBLE = np.arange(256) > ord(" ")
_IS_VISIBLE[[*range(0x80, 0x8B), 0x9F, 0xA0, 0xA8, 0xA9, 0xAF]] = False  # these may end a wide space


class SpanMemory:
    def __init__(self, split: Callable[[bytes], list[bytes]]) -> None:
        """`split` gives a text's words, which must add up to the text."""
        self._split = split
        self._spans, self._word_lengths = Lexicon(), GrowingRows(np.int32)

    def words(self, data: bytes) -> Rows:
        if self._spans.memory > _MEMORY:
            self._spans, self._word_lengths = Lexicon(), GrowingRows(np.int32)
        text = with_slack(np.frombuffer(data, np.uint8))
        spaces = np.flatnonzero(text == ord(" "))
        bounds = np.concatenate([[0], spaces[_IS_VISIBLE[text[spaces - 1]]], [len(data)]])
        numbers = self._spans.number(Rows(text, bounds))
        new = self._spans.words.between(self._word_lengths.size, self._spans.size)
        lengths = np.fromiter(map(len, self._split(new.flat.tobytes())), np.int32)
        words_before = np.searchsorted(np.cumsum(lengths), new.bounds - new.bounds[0], side="right")
        self._word_lengths.extend(Rows(lengths, words_before))
        return rows_of(text, self._word_lengths.rows.join(numbers, most=len(data)))
