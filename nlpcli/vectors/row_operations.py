"""What kernels do with the rows of a dense matrix, whose width is a multiple of `LANES`."""

import numpy as np

from nlpcli.core.arrays import Floats, Ints, aligned_empty
from nlpcli.core.kernels import inline
from nlpcli.core.kernels.primitives.lanes import LANES, load, multiply_add, spread, store, total
from nlpcli.core.kernels.primitives.memory import prefetch


def padded_zeros(height: int, width: int) -> Floats:
    """A matrix fit for these operations: the columns past `width` are padding, and stay zero."""
    matrix = aligned_empty((height, -(-width // LANES) * LANES), np.float32)
    matrix.fill(0)
    return matrix


@inline
def dot(left: Floats, i: int, right: Floats, j: int) -> float:
    """`left[i] · right[j]`"""
    sums = spread(0)
    for at in range(0, left.shape[1], LANES):
        sums = multiply_add(load(left, i, at), load(right, j, at), sums)
    return total(sums)


@inline
def set_row(target: Floats, i: int, scale: float, source: Floats, j: int) -> None:
    """`target[i] = scale * source[j]`"""
    for at in range(0, target.shape[1], LANES):
        store(target, i, at, multiply_add(spread(scale), load(source, j, at), spread(0)))


@inline
def add_rows(target: Floats, i: int, weights: Floats, source: Floats, rows: Ints) -> None:
    """`target[i] += Σ weights[k] * source[rows[k]]`"""
    at, width = 0, target.shape[1]
    while at + 4 * LANES <= width:  # four sums side by side, so that none waits for its last addition
        a, b = load(target, i, at), load(target, i, at + LANES)
        c, d = load(target, i, at + 2 * LANES), load(target, i, at + 3 * LANES)
        for k in range(len(rows)):
            weight, row = spread(weights[k]), rows[k]
            a = multiply_add(weight, load(source, row, at), a)
            b = multiply_add(weight, load(source, row, at + LANES), b)
            c = multiply_add(weight, load(source, row, at + 2 * LANES), c)
            d = multiply_add(weight, load(source, row, at + 3 * LANES), d)
        store(target, i, at, a)
        store(target, i, at + LANES, b)
        store(target, i, at + 2 * LANES, c)
        store(target, i, at + 3 * LANES, d)
        at += 4 * LANES
    while at < width:
        a = load(target, i, at)
        for k in range(len(rows)):
            a = multiply_add(spread(weights[k]), load(source, rows[k], at), a)
        store(target, i, at, a)
        at += LANES


@inline
def prefetch_row(matrix: Floats, i: int) -> None:
    for at in range(0, matrix.shape[1], LANES):
        prefetch(matrix, i * matrix.shape[1] + at)
