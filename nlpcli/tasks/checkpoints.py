"""Training into a file without ever losing work: `MODEL.ckpt` while it runs, and `MODEL` once it is done."""

import shlex
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

from nlpcli.core.errors import NlpcliError
from nlpcli.core.events import Control, Event
from nlpcli.core.interrupts import uninterrupted
from nlpcli.core.notices import notify
from nlpcli.core.threads import Pool
from nlpcli.files.atomic import check_output, is_device
from nlpcli.files.container import Stored, check_stored_output, load_stored
from nlpcli.files.sources import Source
from nlpcli.nn.history import History
from nlpcli.nn.lesson import Lesson
from nlpcli.nn.loop import train
from nlpcli.nn.trainer import Trainer
from nlpcli.tasks import CHECKPOINT_PART
from nlpcli.tasks.insight.remarks import with_remarks

Verdict = TypeVar("Verdict")


class Trained(Protocol):
    history: History

    def to_stored(self) -> Stored: ...


@dataclass(frozen=True)
class Destination:
    """Where a run's results go, and where it comes from if it is resumed."""

    output: Path | None = None  # None keeps the model in memory only
    resume: Path | None = None
    restart: bool = False  # the checkpoint of an earlier run may be replaced
    checkpoint_seconds: float = 60.0
    command: str = "nlpcli train"  # with its inputs and output, for telling the user how to resume

    @property
    def checkpoint(self) -> Path | None:
        if self.output is None or is_device(self.output):
            return None
        return self.output.with_name(f"{self.output.name}.ckpt")

    def check(self, inputs: list[Source | Path]) -> None:
        """Refuse now what would fail, or destroy something, after the work is done."""
        if self.output is not None:
            check_stored_output(self.output, [*inputs, *filter(None, [self.resume])])
        if (checkpoint := self.checkpoint) is None:
            return
        check_output(checkpoint, inputs)
        is_resumed = self.resume is not None and self.resume.resolve() == checkpoint.resolve()
        if checkpoint.exists() and not (is_resumed or self.restart):
            raise NlpcliError(
                f"{checkpoint}: holds an unfinished run; add --resume {checkpoint} to continue it, "
                "or --restart to discard it"
            )


@dataclass(frozen=True)
class Checkpoint:
    """A usable model file that also holds all that is needed to go on training it."""

    model: Stored

    @classmethod
    def load(cls, path: Path, *kinds: str) -> "Checkpoint":
        stored = load_stored(path, *kinds)
        if CHECKPOINT_PART not in stored.header:
            raise NlpcliError(
                f"{path}: is a finished model, not a checkpoint; to train it further, use --init"
            )
        return cls(stored)

    @property
    def run(self) -> Stored:
        """The trainer's state, and the task's own `facts` as settings."""
        return self.model.part(CHECKPOINT_PART)

    def trainer(self, lesson: Lesson, data_hash: str) -> Trainer:
        if self.run.value("data_hash", str) != data_hash:
            raise NlpcliError(
                f"{self.model.name}: was trained on other data; name the same files and --valid as before, "
                "or use --init to carry its weights over to new data"
            )
        return Trainer.from_stored(self.run, lesson)


def train_with_checkpoints(
    model: Trained,
    trainer: Trainer,
    destination: Destination,
    facts: dict[str, Any],
    control: Control,
    pool: Pool,
    conclude: Callable[[], Verdict],
) -> Generator[Event, None, Verdict]:
    """Train `model` to its best, and then `conclude`. `facts` hold `data_hash` and the task's own."""
    path = destination.checkpoint

    def keep() -> None:
        if path is None:
            return
        model.history = trainer.history.thinned()
        stored, run = model.to_stored(), trainer.to_stored()
        run.header |= facts
        stored.put(CHECKPOINT_PART, run)
        stored.save(path)

    kept_at = time.monotonic()
    try:
        for event in with_remarks(train(trainer, control, pool)):
            yield event
            if time.monotonic() - kept_at >= destination.checkpoint_seconds and trainer.done < 1:
                keep()
                kept_at = time.monotonic()
        model.history = trainer.history.thinned()
        return conclude()  # this can take a while, and Ctrl-C must not cost the whole run
    except (KeyboardInterrupt, GeneratorExit):
        if path is not None and trainer.at.step:
            with uninterrupted():
                keep()
            notify(f"stopped at step {trainer.at.step:,}; {path} is a usable model. To continue:")
            notify(f"{destination.command} --resume {shlex.quote(str(path))}")
        raise
    except NlpcliError as error:
        if not trainer.has_diverged or trainer.at.best_badness is None or path is None:
            raise
        keep()
        raise NlpcliError(f"{error}, with --restart. The last good weights are in {path}") from error


def save_finished(model: Trained, destination: Destination) -> None:
    with uninterrupted():
        if destination.output is not None:
            model.to_stored().save(destination.output)
        if destination.checkpoint is not None:
            destination.checkpoint.unlink(missing_ok=True)
