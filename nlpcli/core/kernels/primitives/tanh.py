"""A tanh that can be vectorized, as the C library's cannot."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from nlpcli.core.kernels.kernel import primitive

# tanh(x) ≈ x·P(x²)/Q(x²): a minimax fit up to where float32 can no longer tell tanh from 1.
_LIMIT = np.float32(8.6)
_NEARLY_ONE = np.float32(1 - 2**-22)
_P = tuple(np.array([1, 0.134061414, 0.00352553573, 2.11084892e-05, 1.40639603e-08], np.float32))
_Q = tuple(np.array([1, 0.46739464, 0.025990588, 0.00033348688, 8.06290281e-07], np.float32))


def _rational_tanh() -> Callable[..., Any]:
    from numba import float32

    def approximate(x: Any) -> Any:
        x = _LIMIT if x > _LIMIT else x  # written so that NaN passes through
        x = -_LIMIT if x < -_LIMIT else x
        s = x * x
        numerator = _P[0] + s * (_P[1] + s * (_P[2] + s * (_P[3] + s * _P[4])))
        denominator = _Q[0] + s * (_Q[1] + s * (_Q[2] + s * (_Q[3] + s * _Q[4])))
        y = x * numerator / denominator
        y = _Q[0] if y > _NEARLY_ONE else y  # a gate must shut and open fully, and no further
        return -_Q[0] if y < -_NEARLY_ONE else y

    return lambda x: approximate if x == float32 else lambda x: math.tanh(x)


@primitive(_rational_tanh)
def tanh(x: Any) -> Any:
    """Compiled, it is within 5e-7 in float32, and exact in float64, as gradient checks need."""
    return np.tanh(x)
