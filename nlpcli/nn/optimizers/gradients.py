"""From each thread's gradients to one: summed in a fixed order, measured, and clipped."""

import math
from typing import NamedTuple

import numpy as np

from nlpcli.core.arrays import Floats, Ints
from nlpcli.core.kernels import kernel
from nlpcli.core.threads import Pool, even_slices
from nlpcli.nn.embedding import add_to_rows
from nlpcli.nn.layer import Parameter, Pass

_WORTH_SHARING = 1 << 19  # values; for fewer, waking a thread takes longer than the work


class Gradient(NamedTuple):
    values: Floats
    rows: Ints | None = None  # for a lazy parameter, the only rows that have a gradient


def total_gradients(
    parameters: dict[str, Parameter], runs: list[Pass], pool: Pool
) -> tuple[dict[str, Gradient], float]:
    """The sum of the passes' gradients, and its norm."""
    totals, squares = {}, 0.0
    for name, parameter in parameters.items():
        if whole := [run.gradients[parameter] for run in runs if parameter in run.gradients]:
            totals[name] = Gradient(whole[0])
            stripes = [[each[rows] for each in whole] for rows in row_shares(whole[0], len(runs))]
            squares += sum(pool.map(_add_up, stripes))
        elif by_row := [pair for run in runs for pair in run.row_gradients.get(parameter, [])]:
            totals[name] = _sum_by_row(parameter.value, by_row)
            squares += _add_up([totals[name].values])
    return totals, math.sqrt(squares)


def clipping(norm: float, limit: float) -> float:
    """The factor that brings a gradient's norm down to `limit`, keeping its direction."""
    return limit / norm if 0 < limit < norm else 1.0


def row_shares(value: Floats, threads: int) -> list[slice]:
    return even_slices(len(value), threads if value.size >= _WORTH_SHARING else 1)


def _sum_by_row(table: Floats, pairs: list[tuple[Ints, Floats]]) -> Gradient:
    rows = np.unique(np.concatenate([ids.ravel() for ids, _ in pairs]).astype(np.int64))
    total = np.zeros((len(rows), table.shape[1]), table.dtype)
    for ids, values in pairs:
        add_to_rows(total, rows.searchsorted(ids), values)
    return Gradient(total, rows)


def _add_up(gradients: list[Floats]) -> float:
    """Add the others into the first, and give the sum of its squares."""
    total, *others = [gradient.reshape(-1) for gradient in gradients]
    squares = 0.0 if others else float(np.vdot(total, total))
    for other in others:
        squares = _add_and_square(total, other)
    return squares


@kernel
def _add_and_square(total: Floats, other: Floats) -> float:
    squares = 0.0
    for i in range(len(total)):
        total[i] += other[i]
        squares += total[i] * total[i]
    return squares
