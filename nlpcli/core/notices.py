"""Remarks from code that has no events to yield, such as "compiling, once". Silent unless someone listens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

_listeners: list[Callable[[str], object]] = []


def notify(text: str) -> None:
    if _listeners:
        _listeners[-1](text)


@contextmanager
def listening(listener: Callable[[str], object]) -> Iterator[None]:
    """Send notices to `listener` alone while the block runs."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)
