"""Sentences as numbers, laid end to end."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from nlpcli.core.arrays import Ints

Item = TypeVar("Item")


@dataclass(frozen=True)
class Sentences:
    words: list[str]  # each distinct one once, so that its features are found once
    ids: Ints  # (N,): which word each token is
    lengths: Ints

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]]) -> Self:
        words, ids = numbered(sentences)
        return cls(words, ids, np.fromiter(map(len, sentences), np.int64, len(sentences)))

    @cached_property
    def starts(self) -> Ints:
        return np.asarray(np.cumsum(self.lengths) - self.lengths)

    def positions(self, rows: Ints) -> Ints:
        """Where the tokens of these sentences are."""
        return ranges(self.starts[rows], self.lengths[rows])

    def split(self, values: list[Item]) -> Iterator[list[Item]]:
        """Something about each token, sentence by sentence."""
        return (values[start:end] for start, end in itertools.pairwise([*self.starts.tolist(), len(values)]))


def numbered(sentences: Sequence[Sequence[str]]) -> tuple[list[str], Ints]:
    """The distinct strings in order of appearance, and each token's number among them."""
    tokens = list(itertools.chain.from_iterable(sentences))
    numbers = {token: number for number, token in enumerate(dict.fromkeys(tokens))}
    return list(numbers), np.fromiter(map(numbers.__getitem__, tokens), np.int64, len(tokens))


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Several ranges in one array: starts 5, 0 and lengths 2, 3 give 5, 6, 0, 1, 2."""
    return np.asarray(np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum()))
