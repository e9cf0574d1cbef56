"""How a recurrent layer's states and gates map to colours."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nlpcli.core.arrays import Floats
from nlpcli.nn.recurrent.cell import Cell


class Scale(NamedTuple):
    """`shades` takes values to the range -1 to 1, whose ends a legend calls `low` and `high`."""

    low: str
    high: str
    shades: Callable[[Floats], Floats]


_SIGNED = Scale("−1", "+1", np.asarray)
_UNBOUNDED = Scale("−3", "+3", np.tanh)  # as the LSTM itself squashes its cell
_GATE = Scale("0 shut", "1 open", lambda values: 2 * values - 1)


def scale_of(cell: Cell, signal: str) -> Scale:
    if signal == "hidden":
        return _GATE._replace(low="0", high="1") if cell.name == "sigmoid-rnn" else _SIGNED
    return {"cell": _UNBOUNDED, "recalled": _UNBOUNDED, "candidate": _SIGNED}.get(signal, _GATE)
