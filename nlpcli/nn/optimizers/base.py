"""What optimizers share: adding up the threads' gradients, clipping, and weight decay."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from nlpcli.core.arrays import Array, Floats
from nlpcli.core.kernels import kernel
from nlpcli.core.threads import Pool, even_slices
from nlpcli.nn.layer import Parameter

_WORTH_SHARING = 1 << 19  # values; for fewer, waking a thread takes longer than the work


class Update(NamedTuple):
    step: int  # counted from 1
    rate: float
    scale: float  # the factor on every gradient, which makes a sum a mean, and clips it


class Optimizer(ABC):
    """`memory` holds all that is kept between steps, so that a checkpoint can store it."""

    def __init__(self, parameters: dict[str, Parameter], weight_decay: float) -> None:
        self.parameters = {name: each for name, each in parameters.items() if not each.frozen}
        self.weight_decay = weight_decay
        self.memory: dict[str, Array] = {}

    def total(self, parts: list[dict[Parameter, Floats]], pool: Pool) -> tuple[dict[str, Floats], float]:
        """The sum of the threads' gradients, always added in the same order, and its norm."""
        totals, squares = {}, 0.0
        for name, parameter in self.parameters.items():
            if found := [part[parameter] for part in parts if parameter in part]:
                totals[name] = found[0]
                stripes = [[each[rows] for each in found] for rows in row_shares(parameter.value, len(parts))]
                squares += sum(pool.map(_add_up, stripes))
        return totals, math.sqrt(squares)

    @abstractmethod
    def apply(self, gradients: dict[str, Floats], update: Update, pool: Pool) -> None:
        """Change the parameters in place. The gradients may be overwritten."""

    def shrinkage(self, value: Floats, rate: float) -> float:
        """Weight decay, as a factor for this step. Biases are left alone."""
        return max(1 - rate * self.weight_decay, 0.0) if value.ndim > 1 else 1.0


def clipping(norm: float, limit: float) -> float:
    """The factor that brings a gradient's norm down to `limit`, keeping its direction."""
    return limit / norm if 0 < limit < norm else 1.0


def row_shares(value: Floats, threads: int) -> list[slice]:
    return even_slices(len(value), threads if value.size >= _WORTH_SHARING else 1)


def _add_up(gradients: list[Floats]) -> float:
    total, *others = [gradient.reshape(-1) for gradient in gradients]
    if not others:
        return float(np.dot(total, total))
    return [_add_and_square(total, other) for other in others][-1]


@kernel
def _add_and_square(total: Floats, other: Floats) -> float:
    squares = 0.0
    for i in range(len(total)):
        total[i] += other[i]
        squares += total[i] * total[i]
    return squares
