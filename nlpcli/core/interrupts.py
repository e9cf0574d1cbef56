"""Ctrl-C and SIGTERM: both unwind the stack, so that work in progress can be saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Terminated(KeyboardInterrupt):
    """SIGTERM, raised as Ctrl-C is."""


def raise_on_sigterm() -> None:
    def terminate(*_: object) -> None:
        raise Terminated

    signal.signal(signal.SIGTERM, terminate)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold both signals back until a short block is over, so that it happens whole or not at all."""
    if threading.current_thread() is not threading.main_thread():  # only that thread is ever interrupted
        yield
        return
    held: list[int] = []
    handlers = {
        number: signal.signal(number, lambda arrived, _: held.append(arrived))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])
