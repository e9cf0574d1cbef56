"""Transformer blocks on top of each other, behind the same contract as a `RecurrentStack`."""

from collections.abc import Callable

import numpy as np

from nlpcli.core.arrays import Floats, Ints
from nlpcli.core.errors import NlpcliError
from nlpcli.nn.embedding import Lookup, add_to_rows
from nlpcli.nn.layer import Layer, Pass, Start
from nlpcli.nn.linear import Linear
from nlpcli.nn.normalization import LayerNorm
from nlpcli.nn.recurrent.layer import BackwardThroughTime, Unrolled
from nlpcli.nn.transformer.block import Block
from nlpcli.nn.transformer.positions import spans

DEFAULT_HEADS, DEFAULT_CONTEXT = 4, 64
MAX_CONTEXT = 4096


def check_shape(hidden: int, heads: int, context: int) -> None:
    if heads < 1 or hidden % (2 * heads):
        raise NlpcliError(
            f"--hidden {hidden} does not give each of {heads} heads an even number of units; "
            "make it a multiple of twice --heads"
        )
    if not 1 <= context <= MAX_CONTEXT:
        raise NlpcliError(f"--context must be between 1 and {MAX_CONTEXT:,} tokens")


class TransformerStack(Layer):
    """In each layer a token attends to those fewer than `context` places away, so a text of any length fits.

    A causal stack's state is its key-value cache, (layers, 2, B, N, C, D): what each head made of the last
    C < `context` tokens. Reading on from it equals reading the whole text at once. No gradient enters it.
    """

    def __init__(
        self,
        inputs: int,
        hidden: int,
        levels: int,
        start: Start,
        bidirectional: bool = False,
        dropout: float = 0.0,
        heads: int = DEFAULT_HEADS,
        context: int = DEFAULT_CONTEXT,
    ) -> None:
        check_shape(hidden, heads, context)
        self.outputs, self.dropout, self.heads, self.context = hidden, dropout, heads, context
        self.is_causal = not bidirectional
        self.input = None if inputs == hidden else Linear(inputs, hidden, start)
        self.layers = [Block(hidden, start, depth) for depth in range(levels)]
        self.norm = LayerNorm(hidden, start)

    def state_shape(self, batch: int, cached: int = 0) -> tuple[int, ...]:
        """Before any token, the cache is empty."""
        return len(self.layers), 2, batch, self.heads, cached, self.outputs // self.heads

    def forward(
        self, X: Floats | Lookup, run: Pass, state: Floats | None = None, lengths: Ints | None = None
    ) -> tuple[Unrolled, BackwardThroughTime]:
        """Read X (T, B, E) after the tokens in `state`. Past its length, a row gives zeros."""
        rows = X.rows if isinstance(X, Lookup) else X
        rows, input_backward = self.input.forward(rows, run) if self.input else (rows, lambda dY: dY)
        Y = rows[X.places] if isinstance(X, Lookup) else rows
        T, B, _ = Y.shape
        caches = np.empty(self.state_shape(B), Y.dtype) if state is None else state
        C = caches.shape[4]
        reach = spans(C, T, self.context, self.is_causal, lengths)
        kept = min(C + T, self.context - 1) if self.is_causal else 0
        final, tape = np.empty(self.state_shape(B, kept), Y.dtype), []
        for depth, layer in enumerate(self.layers):
            Y, seen, backward = layer.forward(Y, run, caches[depth], reach, self.dropout)
            final[depth] = seen[:, :, :, C + T - kept :]
            tape.append(backward)
        Y, norm_backward = self.norm.forward(Y, run)
        inside = None if lengths is None else (np.arange(T)[:, None] < lengths)[..., None]
        if inside is not None:
            Y *= inside

        def stack_backward(dY: Floats | None, d_final: Floats | None = None) -> Unrolled:
            assert dY is not None and d_final is None
            dX = norm_backward(dY if inside is None else dY * inside)
            for backward in reversed(tape):
                dX = backward(dX)
            if isinstance(X, Lookup):
                by_position, dX = dX, run.zeros(rows.shape, rows.dtype)
                add_to_rows(dX, X.places, by_position)
            return Unrolled(input_backward(dX), np.empty(self.state_shape(B), dX.dtype))

        return Unrolled(Y, final), stack_backward

    def reader(self, table: Floats, state: Floats, run: Pass) -> Callable[[Ints], Floats]:
        """For generation: a function that reads one row of `table` for each stream, and gives the output."""

        def read(tokens: Ints) -> Floats:
            nonlocal state
            (Y, state), _ = self.forward(table[tokens][None], run.restart(), state)
            return Y.reshape(len(tokens), -1)

        return read
