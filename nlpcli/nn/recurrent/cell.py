"""What a recurrent cell is.

A cell's equations get two products ready-made, each with a row for every block of weights:

    x = W_x·x_t + b        r = W_h·h_{t−1}

`before` and `after` are the state at t−1 and t, and `gates` is what the backward step will need.
The last index, `j`, is one unit in a compiled loop, or `...` for whole arrays in plain numpy.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

HIDDEN, CELL = 0, 1


@dataclass(frozen=True)
class Cell:
    name: str
    blocks: int  # of H rows each, in the weight matrices
    states: tuple[str, ...]
    gates: tuple[str, ...]
    forward: Callable[..., None]  # (x, r, before, after, gates, j)
    backward: Callable[..., None]  # (gates, before, after, d_before, d_after, dx, dr, j)
    only_adds: bool = True  # it uses x and r only as x + r, so they share a gradient and a bias

    def __reduce__(self) -> tuple[Any, ...]:
        """There is one of each cell, so a copy, or another process, finds it by name."""
        return _named, (self.name,)


def _named(name: str) -> Cell:
    from nlpcli.nn.recurrent import CELLS

    return CELLS[name]
