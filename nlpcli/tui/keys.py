"""For keys that step through a list of choices."""

from collections.abc import Sequence
from typing import TypeVar

Choice = TypeVar("Choice")


def following(current: Choice, choices: Sequence[Choice], by: int = 1) -> Choice:
    """The next choice, going round; the first if `current` is none of them."""
    return choices[(choices.index(current) + by) % len(choices)] if current in choices else choices[0]
