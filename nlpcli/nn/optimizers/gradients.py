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
    totals, terms = {}, {}
    for name, parameter in parameters.items():
        if whole := [run.gradients[parameter] for run in runs if parameter in run.gradients]:
            totals[name], terms[name] = Gradient(whole[0]), whole
        elif by_row := [pair for run in runs for pair in run.row_gradients.get(parameter, [])]:
            totals[name] = _sum_by_row(parameter.value, by_row)
            terms[name] = [totals[name].values]

    def add_up(share: list[tuple[str, slice]]) -> float:
        return sum(_add_up([each[rows] for each in terms[name]]) for name, rows in share)

    return totals, math.sqrt(sum(pool.map(add_up, share_out(totals, len(runs)))))


def clipping(norm: float, limit: float) -> float:
    """The factor that brings a gradient's norm down to `limit`, keeping its direction."""
    return limit / norm if 0 < limit < norm else 1.0


def share_out(gradients: dict[str, Gradient], threads: int) -> list[list[tuple[str, slice]]]:
    """Each thread's work, as rows of parameters: a stripe of each large matrix, and the others whole."""
    total = sum(values.size for values, _ in gradients.values())
    threads = threads if total >= _WORTH_SHARING else 1
    shares: list[list[tuple[str, slice]]] = [[] for _ in range(threads)]
    loads = [0] * threads
    for name, (values, _) in gradients.items():
        is_large = values.ndim == 2 and 4 * threads * values.size > total
        for rows in even_slices(len(values), threads) if is_large else [slice(None)]:
            idlest = loads.index(min(loads))
            shares[idlest].append((name, rows))
            loads[idlest] += values[rows].size
    return shares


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
