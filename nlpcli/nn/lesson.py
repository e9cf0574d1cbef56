"""What the training loop needs to know of a task."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from nlpcli.core.arrays import Floats
from nlpcli.core.threads import Pool
from nlpcli.nn.layer import Layer, Pass


class Share(NamedTuple):
    """One thread's share of one step's batch. The batch must follow from `step` alone, so runs can resume."""

    step: int
    part: int
    parts: int
    carried: Floats | None  # what this part's last step handed on, such as a recurrent state

    def of(self, batch: int) -> slice:
        """This part's rows, which may be none."""
        return slice(batch * self.part // self.parts, batch * (self.part + 1) // self.parts)


class Outcome(NamedTuple):
    loss: float  # summed over the examples, as the gradients are
    examples: int
    carried: Floats | None = None


class Lesson(ABC):
    network: Layer
    chance_loss: float  # the loss of a uniform guess, against which divergence is judged

    @abstractmethod
    def learn(self, share: Share, run: Pass) -> Outcome:
        """Go forward and backward, leaving the gradients in `run`. It changes nothing else."""

    @abstractmethod
    def validate(self, pool: Pool) -> tuple[float, dict[str, float]]:
        """The mean loss on held-out data, and any other measures."""

    def badness(self, loss: float, metrics: dict[str, float]) -> float:
        """What the best weights are the lowest in."""
        return loss

    def sample(self) -> str | None:
        """A glimpse of the network's work, for someone watching."""
        return None

    def carried_shape(self, part: int, parts: int) -> tuple[int | None, ...]:
        """The shape of what a part hands on, against which a checkpoint is checked. None is any size."""
        return ()
