"""How a recurrent layer's states and gates map to colours."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nlpcli.core.arrays import Floats
from nlpcli.nn.recurrent.cell import Cell


class Scale(NamedTuple):
    """`shades` takes values to the range from -1, or 0, to 1. A legend calls its ends `low` and `high`."""

    low: str
    high: str
    signed: bool = True
    shades: Callable[[Floats], Floats] = np.asarray


_SIGNED = Scale("−1", "+1")
_UNBOUNDED = Scale("−3", "+3", shades=np.tanh)  # as the LSTM itself squashes its cell
_GATE = Scale("0 shut", "1 open", signed=False)


def scale_of(cell: Cell, signal: str) -> Scale:
    if signal == "hidden":
        return Scale("0", "1", signed=False) if cell.name == "sigmoid-rnn" else _SIGNED
    return {"cell": _UNBOUNDED, "recalled": _UNBOUNDED, "candidate": _SIGNED}.get(signal, _GATE)
