"""Squashing functions and their derivatives. They take arrays or, inside a kernel, single numbers."""

from typing import Any

import numpy as np

from nlpcli.core.kernels import inline
from nlpcli.core.kernels.primitives.tanh import tanh

__all__ = ["ONE", "sigmoid", "sigmoid_slope", "tanh", "tanh_slope"]

# A plain 1 or 0.5 would make a compiled loop widen to float64.
ONE = np.float32(1)
_HALF = np.float32(0.5)


@inline
def sigmoid(z: Any) -> Any:
    """σ(z) = 1 / (1 + e⁻ᶻ), in a form that cannot overflow."""
    return _HALF + _HALF * tanh(_HALF * z)


@inline
def sigmoid_slope(y: Any) -> Any:
    """σ′(z), from y = σ(z)."""
    return y * (ONE - y)


@inline
def tanh_slope(y: Any) -> Any:
    """tanh′(z), from y = tanh(z)."""
    return ONE - y * y
