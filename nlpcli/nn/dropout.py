"""Dropout: in training, each value is zeroed at random, and the rest grow to keep the mean."""

import numpy as np

from nlpcli.core.arrays import Floats
from nlpcli.nn.layer import Backward, Pass

_LEVELS = 1 << 16


def dropout(X: Floats, rate: float, run: Pass) -> tuple[Floats, Backward]:
    if run.random is None or rate == 0:
        return X, lambda dY: dY
    # Sixteen random bits for each value come several times faster than a random float.
    draws = run.random.bit_generator.random_raw((X.size + 3) // 4).view(np.uint16)[: X.size]
    kept = draws.reshape(X.shape) >= int(rate * _LEVELS)
    mask = np.multiply(kept, X.dtype.type(1 / (1 - rate)), out=run.empty(X.shape, X.dtype))

    def masked(values: Floats) -> Floats:
        result: Floats = np.multiply(values, mask, out=run.empty(X.shape, X.dtype))
        return result

    return masked(X), masked
