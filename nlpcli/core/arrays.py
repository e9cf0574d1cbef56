"""Names for array types, and allocation that suits vector instructions."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[Any]  # float32, or float64 in gradient checks
Ints: TypeAlias = NDArray[Any]  # any integer type: ids are held in the narrowest that fits

CACHE_LINE = 64


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Like `np.empty`, but starting on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)


def id_type(vocabulary_size: int) -> np.dtype[Any]:
    """The narrowest type that holds every id."""
    return np.min_scalar_type(max(vocabulary_size - 1, 0))
