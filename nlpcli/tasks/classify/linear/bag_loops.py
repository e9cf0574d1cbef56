"""The compiled loops that multiply a `Bag` of counts."""

from typing import Any

import numpy as np

from nlpcli.core.arrays import Floats, Ints
from nlpcli.core.kernels import inline, kernel
from nlpcli.core.kernels.primitives.lanes import LANES, load, multiply_add, spread, store
from nlpcli.core.kernels.primitives.memory import prefetch

NO_FEATURE = -1

_LOOK_AHEAD = 24


@kernel
def weights_to_rows(starts: Ints, scales: Floats, Z: Floats, columns: Ints, W: Floats) -> None:
    """Z += X·W"""
    for row in range(len(Z)):
        features = columns[starts[row] : starts[row + 1]]
        if W.shape[1] == 1:  # two labels: a sum that can stay in a register
            total = np.float64(0)
            for at in range(len(features)):
                if features[at] != NO_FEATURE:
                    total += W[np.uint64(features[at]), 0]
            Z[row, 0] = total
        else:
            for at in range(len(features)):
                if features[at] != NO_FEATURE:
                    for label in range(W.shape[1]):
                        Z[row, label] += W[np.uint64(features[at]), label]
        for label in range(W.shape[1]):
            Z[row, label] *= scales[row]


@kernel
def panel_to_rows(starts: Ints, scales: Floats, Z: Floats, columns: Ints, W: Floats) -> None:
    """`weights_to_rows` for `LANES` labels."""
    for row in range(len(Z)):
        total = spread(0)
        for at in range(starts[row], starts[row + 1]):
            _fetch_ahead(W, columns, at)
            if columns[at] != NO_FEATURE:
                total = multiply_add(spread(scales[row]), load(W, columns[at], 0), total)
        store(Z, row, 0, total)


@kernel
def rows_to_weights(starts: Ints, scales: Floats, G: Floats, columns: Ints, W: Floats) -> None:
    """W += Xᵀ·G"""
    for row in range(len(G)):
        for at in range(starts[row], starts[row + 1]):
            if columns[at] == NO_FEATURE:
                continue
            feature: Any = np.uint64(columns[at])  # unsigned, so no code looks for a negative index
            if W.shape[1] == 1:
                W[feature, 0] += scales[row] * G[row, 0]
            elif W.shape[1] == LANES:
                _fetch_ahead(W, columns, at)
                store(W, feature, 0, multiply_add(spread(scales[row]), load(G, row, 0), load(W, feature, 0)))
            else:
                for label in range(W.shape[1]):
                    W[feature, label] += scales[row] * G[row, label]


@inline
def _fetch_ahead(W: Floats, columns: Ints, at: int) -> None:
    """W is far larger than the nearest caches, so ask early for a row that is needed soon."""
    prefetch(W, columns[min(at + _LOOK_AHEAD, len(columns) - 1)] * LANES)
