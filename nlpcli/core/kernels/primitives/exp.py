"""An exponential that can be vectorized, as the C library's cannot."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from nlpcli.core.kernels.kernel import primitive

LEAST_EXPONENT = np.float32(-50)  # not far below come subnormal numbers, which slow every later product

_LOG2_E, _HALF = np.float32(1 / math.log(2)), np.float32(0.5)
_TAYLOR = tuple(np.float32(math.log(2) ** n / math.factorial(n)) for n in range(7))  # of 2ʳ


def _by_powers_of_two() -> Callable[..., Any]:
    from numba import float32

    def approximate(x: Any) -> Any:
        """eˣ = 2ⁿ·2ʳ with a whole n, which is written straight into a float's exponent."""
        power = (LEAST_EXPONENT if x < LEAST_EXPONENT else x) * _LOG2_E
        n = np.floor(power + _HALF)
        r, c = power - n, _TAYLOR
        rest = c[0] + r * (c[1] + r * (c[2] + r * (c[3] + r * (c[4] + r * (c[5] + r * c[6])))))
        y = rest * np.int32((np.int32(n) + 127) << 23).view(np.float32)
        return np.float32(0) if x < LEAST_EXPONENT else y

    return lambda x: approximate if x == float32 else lambda x: math.exp(x)


@primitive(_by_powers_of_two)
def exp_of_negative(x: Any) -> Any:
    """eˣ for x ≤ 0. Compiled for float32, it is within 1e-7 of that, and 0 below `LEAST_EXPONENT`."""
    return math.exp(x)
