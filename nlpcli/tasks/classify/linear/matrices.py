"""The feature matrix X, a row for each text, held in blocks of columns and never written out."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

from nlpcli.core.arrays import Floats, Ints
from nlpcli.core.kernels import inline, kernel
from nlpcli.core.kernels.primitives.memory import prefetch
from nlpcli.tasks.classify.tokens import Tokens, select_runs

NO_FEATURE = -1

_LOOK_AHEAD, _VALUES_IN_A_LINE = 12, 16
_ADDITIONS_AT_ONCE = 1 << 24  # so that Ctrl-C is heard


class Block(Protocol):
    """Some of the columns of X. N counts texts, P tokens, F the block's features and K labels."""

    @property
    def width(self) -> int: ...

    def times(self, W: Floats, dtype: DTypeLike = float) -> Floats:
        """X·W: (F, K) to (N, K)."""

    def transposed_times(self, G: Floats) -> Floats:
        """Xᵀ·G: (N, K) to (F, K)."""

    def by_token(self, W: Floats) -> Floats:
        """What each token adds to `times`: (F, K) to (P, K)."""

    def __getitem__(self, rows: Ints) -> "Block": ...


@dataclass(frozen=True)
class Bag:
    """Counts: row `i` has a 1 for each of `columns[starts[i] : starts[i + 1]]`."""

    starts: Ints
    columns: Ints
    width: int

    def times(self, W: Floats, dtype: DTypeLike = float) -> Floats:
        Z = np.zeros((len(self.starts) - 1, W.shape[1]), dtype)
        loop = _add_weights_to_rows
        is_small = loop.sized(len(self.columns) * W.shape[1]) is not loop  # an addition takes a microsecond
        self._run(loop.uncompiled if is_small else loop, np.ascontiguousarray(W, np.float32), Z)
        return Z

    def transposed_times(self, G: Floats) -> Floats:
        W = np.zeros((self.width, G.shape[1]), np.float32)
        # Only training comes here. All of it is compiled, or rounding would depend on when that began.
        self._run(_add_rows_to_weights.sized(math.inf), W, np.ascontiguousarray(G, np.float32))
        return W

    def by_token(self, W: Floats) -> Floats:
        return Bag(np.arange(len(self.columns) + 1), self.columns, self.width).times(W)

    def __getitem__(self, rows: Ints) -> "Bag":
        positions, starts = select_runs(self.starts, rows)
        return Bag(starts, self.columns[positions], self.width)

    def _run(self, loop: Callable[..., None], W: Floats, by_row: Floats) -> None:
        parts = len(self.columns) * W.shape[1] // _ADDITIONS_AT_ONCE + 1
        for first, last in pairwise(len(by_row) * part // parts for part in range(parts + 1)):
            loop(self.starts[first : last + 1], self.columns, W, by_row[first:last])


@dataclass(frozen=True)
class Spelled:
    """Counts of character n-grams, as a product: each text's words times each word's n-grams.

    A word that occurs a thousand times is thus spelled out once.
    """

    words: Bag
    spellings: Bag

    @property
    def width(self) -> int:
        return self.spellings.width

    def times(self, W: Floats, dtype: DTypeLike = float) -> Floats:
        return self.words.times(self.spellings.times(W, dtype), dtype)

    def transposed_times(self, G: Floats) -> Floats:
        return self.spellings.transposed_times(self.words.transposed_times(G))

    def by_token(self, W: Floats) -> Floats:
        return self.words.by_token(self.spellings.times(W))

    def __getitem__(self, rows: Ints) -> "Spelled":
        return Spelled(self.words[rows], self.spellings)


@dataclass(frozen=True)
class Dense:
    """A few features with any values. `shares` gives each token's part in them, as (P, F)."""

    X: Floats
    tokens: Tokens
    shares: Callable[[Tokens], Floats]

    @property
    def width(self) -> int:
        return int(self.X.shape[1])

    def times(self, W: Floats, dtype: DTypeLike = float) -> Floats:
        return np.asarray(self.X @ W, dtype)

    def transposed_times(self, G: Floats) -> Floats:
        return np.asarray(self.X.T @ G)

    def by_token(self, W: Floats) -> Floats:
        return np.asarray(self.shares(self.tokens) @ W)

    def __getitem__(self, rows: Ints) -> "Dense":
        return Dense(self.X[rows], self.tokens[rows], self.shares)


@inline
def _fetch_ahead(W: Floats, columns: Ints, at: int) -> None:
    """With many labels W is far larger than the cache, so ask early for the row that is needed soon."""
    if W.shape[1] < _VALUES_IN_A_LINE:
        return
    first = columns[min(at + _LOOK_AHEAD, len(columns) - 1)] * W.shape[1]
    for line in range((W.shape[1] + _VALUES_IN_A_LINE - 1) // _VALUES_IN_A_LINE):
        prefetch(W, first + line * _VALUES_IN_A_LINE)


@kernel
def _add_weights_to_rows(starts: Ints, columns: Ints, W: Floats, Z: Floats) -> None:
    for row in range(len(Z)):
        features = columns[starts[row] : starts[row + 1]]
        if W.shape[1] == 1:  # two labels: a sum that can stay in a register
            total = np.float64(0)
            for at in range(len(features)):
                if features[at] != NO_FEATURE:
                    total += W[np.uint64(features[at]), 0]
            Z[row, 0] = total
            continue
        for at in range(len(features)):
            _fetch_ahead(W, columns, starts[row] + at)
            if features[at] != NO_FEATURE:
                for label in range(W.shape[1]):
                    Z[row, label] += W[np.uint64(features[at]), label]


@kernel
def _add_rows_to_weights(starts: Ints, columns: Ints, W: Floats, G: Floats) -> None:
    for row in range(len(G)):
        features = columns[starts[row] : starts[row + 1]]
        if W.shape[1] == 1:
            for at in range(len(features)):
                if features[at] != NO_FEATURE:
                    W[np.uint64(features[at]), 0] += G[row, 0]
            continue
        for at in range(len(features)):
            _fetch_ahead(W, columns, starts[row] + at)
            if features[at] != NO_FEATURE:
                for label in range(W.shape[1]):
                    W[np.uint64(features[at]), label] += G[row, label]
