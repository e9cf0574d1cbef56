"""Recurrent layers on top of each other, reading in one direction or both."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from nlpcli.core.arrays import Floats, Ints
from nlpcli.nn.dropout import dropout
from nlpcli.nn.embedding import Lookup
from nlpcli.nn.layer import Layer, Parameter, Pass, Start
from nlpcli.nn.recurrent.cell import HIDDEN, Cell
from nlpcli.nn.recurrent.layer import BackwardThroughTime, Recurrent, Unrolled


class RecurrentStack(Layer):
    """Like `torch.nn.LSTM` and its kin, with the same parameter names, and dropout between layers.

    `layers` lists each level's forward layer, then its backward one if any. A state has a part for each:
    (len(layers), S, B, H). Outputs are (T, B, H), or (T, B, 2H) with both directions.
    """

    def __init__(
        self,
        cell: Cell,
        inputs: int,
        hidden: int,
        levels: int,
        start: Start,
        bidirectional: bool = False,
        dropout: float = 0.0,
    ) -> None:
        self.cell, self.dropout = cell, dropout
        self.directions = 2 if bidirectional else 1
        self.outputs = hidden * self.directions
        self.layers = [
            Recurrent(cell, inputs if depth < self.directions else self.outputs, hidden, start, depth)
            for depth in range(levels * self.directions)
        ]

    def state_shape(self, batch: int) -> tuple[int, ...]:
        return len(self.layers), len(self.cell.states), batch, self.layers[0].hidden

    def named_parameters(self) -> Iterator[tuple[str, Parameter]]:
        for layer in self.layers:
            level, is_reverse = divmod(layer.depth, self.directions)
            for name, parameter in layer.named_parameters():
                yield f"{name}_l{level}{'_reverse' if is_reverse else ''}", parameter

    def forward(
        self, X: Floats | Lookup, run: Pass, state: Floats | None = None, lengths: Ints | None = None
    ) -> tuple[Unrolled, BackwardThroughTime]:
        finals, tape = [], []
        for first in range(0, len(self.layers), self.directions):
            results, backwards = [], []
            for layer in self.layers[first : first + self.directions]:
                read = _forward_in_reverse if layer.depth > first else Recurrent.forward
                result, backward = read(layer, X, run, None if state is None else state[layer.depth], lengths)
                results.append(result.sequence)
                finals.append(result.state)
                backwards.append((layer.depth, backward))
            Y = results[0] if len(results) == 1 else np.concatenate(results, axis=-1)
            is_top = first + self.directions == len(self.layers)
            X, dropout_backward = dropout(Y, 0 if is_top else self.dropout, run)
            tape.append((backwards, dropout_backward))

        def stack_backward(dY: Floats | None, d_final: Floats | None = None) -> Unrolled:
            d_initial = np.empty_like(final)
            dX = run.zeros(Y.shape, Y.dtype) if dY is None else dY
            for backwards, dropout_backward in reversed(tape):
                shares = np.split(dropout_backward(dX), self.directions, axis=-1)
                d_inputs = []
                for (depth, backward), share in zip(backwards, shares, strict=True):
                    d_input, d_initial[depth] = backward(share, None if d_final is None else d_final[depth])
                    d_inputs.append(d_input)
                dX = sum(d_inputs[1:], d_inputs[0])
            return Unrolled(dX, d_initial)

        final = np.stack(finals)
        return Unrolled(Y, final), stack_backward

    def reader(self, table: Floats, state: Floats, run: Pass) -> Callable[[Ints], Floats]:
        """For generation: a function that reads one row of `table` for each stream, and gives the output.

        It carries on from `state`, and allocates next to nothing. It serves a one-way stack only.
        """
        B, H = state.shape[-2:]
        ids, in_order = np.zeros((1, B), np.int64), np.arange(B)[None]
        steps: list[tuple[Any, ...]] = []
        for layer, initial in zip(self.layers, state, strict=True):
            states = np.stack([initial, initial], axis=1)
            gates = np.empty((1, B, len(self.cell.gates), H), state.dtype)
            projected = layer.project(initial[HIDDEN] if steps else table, run)
            step = layer.stepper(projected, in_order if steps else ids, states, gates, run)
            steps.append((layer, projected, step, layer.clamps(run), states[:, 0], states[:, 1]))
        scratch = Pass()

        def read(tokens: Ints) -> Floats:
            ids[0] = tokens
            below = table
            for layer, projected, step, clamps, before, after in steps:
                if layer.depth:
                    projected[:] = layer.project(below, scratch.restart())
                step(0)
                below = after[HIDDEN]
                for unit, value in clamps:
                    below[:, unit] = value
                before[:] = after
            return below

        return read


def _forward_in_reverse(
    layer: Recurrent, X: Floats | Lookup, run: Pass, state: Floats | None, lengths: Ints | None
) -> tuple[Unrolled, BackwardThroughTime]:
    """Read each row from its own last token to its first. Results are put back in the text's order."""
    T, B = (X.places if isinstance(X, Lookup) else X).shape[:2]
    t, ends = np.arange(T)[:, None], T if lengths is None else lengths
    mirror = np.where(t < ends, ends - 1 - t, t), np.arange(B)  # padding stays where it is
    mirrored = Lookup(X.rows, X.places[mirror]) if isinstance(X, Lookup) else X[mirror]
    (Y, final), backward = layer.forward(mirrored, run, state, lengths)

    def mirror_seen(seen: dict[int, dict[str, Floats]]) -> None:
        seen[layer.depth] = {name: values[mirror] for name, values in seen[layer.depth].items()}

    def backward_in_reverse(dY: Floats | None, d_final: Floats | None = None) -> Unrolled:
        dX, d_initial = backward(None if dY is None else dY[mirror], d_final)
        if run.probe is not None:
            mirror_seen(run.probe.gradients)
        return Unrolled(dX if isinstance(X, Lookup) else dX[mirror], d_initial)

    if run.probe is not None:
        mirror_seen(run.probe.signals)
    return Unrolled(Y[mirror], final), backward_in_reverse
