"""Many texts as ids, each closed by the line end, which marks both a sequence's start and its end."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from nlpcli.core.arrays import Ints
from nlpcli.core.errors import NlpcliError
from nlpcli.core.wording import counted
from nlpcli.tokenizers.base import LINE_END, Tokenizer
from nlpcli.tokenizers.vocabulary import Vocabulary

MAX_TOKENS = 1000  # in a source or a target


@dataclass(frozen=True)
class Sequences:
    ids: Ints  # all of them, end to end
    starts: Ints
    lengths: Ints  # with the end

    @classmethod
    def of(cls, texts: list[str], tokenizer: Tokenizer, place: Callable[[int], str]) -> Self:
        """`place` names a text by its index, for refusing one that is too long."""
        end = tokenizer.line_end_id
        if isinstance(tokenizer, Vocabulary):
            ids = tokenizer.encode(LINE_END.join([*texts, ""]))
        else:  # a subword could take in the line end
            parts = [part for text in texts for part in (tokenizer.encode(text), [end])]
            ids = np.concatenate([np.zeros(0, np.int32), *parts], dtype=np.int32)
        stops = np.flatnonzero(ids == end) + 1
        lengths = np.diff(stops, prepend=0)
        for index in np.flatnonzero(lengths > MAX_TOKENS + 1)[:1]:
            raise NlpcliError(
                f"{place(index)}: has {counted(lengths[index] - 1, tokenizer.unit)}, and the limit is "
                f"{MAX_TOKENS:,}; break it into sentences"
            )
        return cls(ids, stops - lengths, lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    def padded(self, rows: Ints) -> tuple[Ints, Ints]:
        """These sequences as the columns of (T, B), each repeating its end to fill it, and their lengths."""
        lengths = self.lengths[rows]
        return self.ids[
            self.starts[rows] + np.minimum(np.arange(lengths.max())[:, None], lengths - 1)
        ], lengths
