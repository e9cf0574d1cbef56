"""What optimizers have in common."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from nlpcli.core.arrays import Array
from nlpcli.core.threads import Pool
from nlpcli.nn.layer import Parameter
from nlpcli.nn.optimizers.gradients import Gradient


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

    @abstractmethod
    def apply(self, gradients: dict[str, Gradient], update: Update, pool: Pool) -> None:
        """Change the parameters in place. The gradients may be overwritten."""

    def shrinkage(self, parameter: Parameter, rate: float) -> float:
        """Weight decay, as a factor for this step. Biases are left alone."""
        decay = self.weight_decay * parameter.decay if parameter.value.ndim > 1 else 0
        return max(1 - rate * decay, 0.0)
