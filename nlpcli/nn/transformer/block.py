"""One Transformer layer: tokens exchange what they know, and then each works on it alone."""

import numpy as np

from nlpcli.core.arrays import Floats
from nlpcli.core.kernels import kernel
from nlpcli.nn.dropout import dropout
from nlpcli.nn.layer import Backward, Layer, Pass, Start
from nlpcli.nn.linear import Linear
from nlpcli.nn.normalization import LayerNorm
from nlpcli.nn.transformer.positions import Span
from nlpcli.nn.transformer.self_attention import SelfAttention

WIDENING = 4

_ZERO, _HALF = np.float32(0), np.float32(0.5)


class Block(Layer):
    """x ← x + Attention(Norm(x)), then x ← x + W₂ ReLU(W₁ Norm(x))² / 2.

    The norms stand inside the branches ("pre-norm"), so the gradient has a path down the whole stack
    on which nothing scales it.
    """

    def __init__(self, hidden: int, start: Start, depth: int) -> None:
        self.attention_norm = LayerNorm(hidden, start)
        self.attention = SelfAttention(hidden, start, depth)
        self.feed_norm = LayerNorm(hidden, start)
        self.widen = Linear(hidden, WIDENING * hidden, start)
        self.narrow = Linear(WIDENING * hidden, hidden, start)
        for linear in (self.attention.input, self.attention.output, self.widen, self.narrow):
            linear.weight.reads_state = True

    def forward(
        self, X: Floats, run: Pass, cache: Floats, spans: list[Span], dropout_rate: float
    ) -> tuple[Floats, Floats, Backward]:
        """Takes and gives what `SelfAttention.forward` does."""
        A, attention_norm_backward = self.attention_norm.forward(X, run)
        A, seen, attention_backward = self.attention.forward(A, run, cache, spans)
        A, attention_dropout_backward = dropout(A, dropout_rate, run)
        A += X

        F, feed_norm_backward = self.feed_norm.forward(A, run)
        F, widen_backward = self.widen.forward(F, run)
        F, activation_backward = _squared_relu(F, run)
        F, narrow_backward = self.narrow.forward(F, run)
        F, feed_dropout_backward = dropout(F, dropout_rate, run)
        F += A

        def backward(dY: Floats) -> Floats:
            dF = activation_backward(narrow_backward(feed_dropout_backward(dY)))
            dA = feed_norm_backward(widen_backward(dF))
            dA += dY
            dX = attention_norm_backward(attention_backward(attention_dropout_backward(dA)))
            dX += dA
            return dX

        return F, seen, backward


def _squared_relu(Z: Floats, run: Pass) -> tuple[Floats, Backward]:
    """y = max(z, 0)² / 2, whose slope is max(z, 0). The way back overwrites its gradient."""
    _rectify_and_square(Z.reshape(-1), (Y := run.empty(Z.shape, Z.dtype)).reshape(-1))

    def backward(dY: Floats) -> Floats:
        _times_slope(Z.reshape(-1), dY.reshape(-1))
        return dY

    return Y, backward


@kernel
def _rectify_and_square(z: Floats, y: Floats) -> None:
    for i in range(len(z)):
        y[i] = _ZERO if z[i] < 0 else _HALF * z[i] * z[i]


@kernel
def _times_slope(z: Floats, dy: Floats) -> None:
    for i in range(len(z)):
        dy[i] *= _ZERO if z[i] < 0 else z[i]
