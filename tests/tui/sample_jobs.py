"""Jobs for the child process to import."""

import itertools
import time

from nlpcli.core.errors import NlpcliError
from nlpcli.core.events import Finished, Note, Sample, Started, Step, Validation
from nlpcli.core.notices import notify


def endless(control):
    print("a stray print")
    try:
        yield Note("reading [/] \x1b[31m")
        yield Started("toy [bold] model", "tokens", {"unigram": 3.0})
        for step in itertools.count(1):
            yield Step(step, 100 * step, 1 + 3 / step, 0.5, 12_000, 90, 0.01, 0.5)
            if step % 5 == 0:
                yield Validation(step, 100 * step, 1.25, step == 5, {"accuracy": 0.875})
                yield Sample(step, "to [UNK] or not" if control.wants_samples else "")
            if control.finish_now:
                break
            time.sleep(0.01)
    except (GeneratorExit, KeyboardInterrupt):
        notify("kept toy.ckpt")
        raise
    yield Finished("saved the toy")


def refused(control):
    yield Note("starting")
    raise NlpcliError("toy.txt: is empty")


def faulty(control):
    yield Note("starting")
    raise ZeroDivisionError("a bug")
