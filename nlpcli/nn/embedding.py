"""A learned vector for each token."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nlpcli.core.arrays import Floats, Ints
from nlpcli.core.kernels import kernel
from nlpcli.nn.layer import Layer, Parameter, Pass, Start


class Lookup(NamedTuple):
    """The array `rows[places]`, not written out. A layer that takes one multiplies each row only once."""

    rows: Floats  # (distinct tokens, E)
    places: Ints  # (T, B), of int64


class Embedding(Layer):
    def __init__(self, vocabulary: int, size: int, start: Start, spread: float = 1.0) -> None:
        self.weight = Parameter(start((vocabulary, size), spread))

    def forward(self, ids: Ints, run: Pass) -> tuple[Floats, Callable[[Floats], None]]:
        """Each id's row of the table. Its gradient is the sum over the places where the id stood."""
        table = self.weight.value

        def backward(dY: Floats) -> None:
            if self.weight.frozen:
                return
            if self.weight.lazy:
                run.row_gradients.setdefault(self.weight, []).append((ids, dY))
                return
            if self.weight not in run.gradients:
                run.add_gradient(self.weight, run.zeros(table.shape, table.dtype))
            add_to_rows(run.gradients[self.weight], ids, dY)

        return table[ids], backward

    def lookup(self, ids: Ints, run: Pass) -> tuple[Lookup, Callable[[Floats], None]]:
        """`forward` for the distinct ids only. Its backward function takes the gradient of `rows`."""
        distinct = np.flatnonzero(np.bincount(ids.ravel()))
        positions = np.empty(distinct[-1] + 1, np.int64)
        positions[distinct] = np.arange(len(distinct))
        rows, backward = self.forward(distinct, run)
        return Lookup(rows, np.ascontiguousarray(positions[ids])), backward


def add_to_rows(table: Floats, ids: Ints, values: Floats) -> None:
    """`table[ids] += values`, where an id that repeats is added each time."""
    flat_values = np.ascontiguousarray(values).reshape(-1, table.shape[1])
    _add_to_rows(table, ids.astype(np.int64, copy=False).ravel(), flat_values)


@kernel
def _add_to_rows(table: Floats, ids: Ints, values: Floats) -> None:
    for position in range(len(ids)):
        row = table[ids[position]]
        for column in range(len(row)):
            row[column] += values[position, column]
