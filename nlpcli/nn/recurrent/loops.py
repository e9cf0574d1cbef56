"""The compiled loops over time, batch and unit, built around a cell's equations."""

import functools

from nlpcli.core.arrays import Floats, Ints
from nlpcli.core.kernels import Kernel, kernel
from nlpcli.nn.recurrent.cell import HIDDEN, Cell
from nlpcli.nn.recurrent.panels import multiply


@functools.cache
def forward_loop(cell: Cell) -> Kernel[..., None]:
    equations = cell.forward

    def unroll(
        X: Floats,
        index: Ints,
        W: Floats,
        bias: Floats,
        R: Floats,
        states: Floats,
        gates: Floats,
        steps: int,
        first: int,
    ) -> None:
        H = X.shape[2]
        for t in range(first, min(first + steps, len(index))):
            multiply(states[HIDDEN, t], W, R, t)  # r = W_h·h_{t−1}
            for b in range(len(R)):
                x, r = X[index[t, b]], R[b]
                for block in range(len(bias)):
                    for j in range(H):
                        r[block, j] += bias[block, j]
                before, after = states[:, t, b], states[:, t + 1, b]
                for j in range(H):
                    equations(x, r, before, after, gates[t, b], j)

    return kernel(unroll)


@functools.cache
def backward_loop(cell: Cell) -> Kernel[..., None]:
    derivatives = cell.backward

    def roll_back(
        gates: Floats,
        states: Floats,
        d_states: Floats,
        dX: Floats,
        dR: Floats,
        W: Floats,
        dH: Floats,
        first: int,
        end: int,
    ) -> None:
        _, B, _, H = dX.shape
        for t in range(end - 1, first - 1, -1):
            for b in range(B):
                before, after = states[:, t, b], states[:, t + 1, b]
                d_before, d_after = d_states[:, t, b], d_states[:, t + 1, b]
                for j in range(H):
                    derivatives(gates[t, b], before, after, d_before, d_after, dX[t, b], dR[t, b], j)
            multiply(dR[t], W, dH, t)  # ∂J/∂h_{t−1} += W_hᵀ·∂J/∂r
            for b in range(B):
                for j in range(H):
                    d_states[HIDDEN, t, b, j] += dH[b, j]

    return kernel(roll_back)
