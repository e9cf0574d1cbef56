"""Filters that slide over a text, each looking at a few neighbouring tokens at a time."""

import numpy as np

from nlpcli.core.arrays import Floats, Ints
from nlpcli.core.kernels import kernel
from nlpcli.nn.layer import Backward, Layer, Parameter, Pass, Start
from nlpcli.nn.pooling import inside


class Convolution(Layer):
    """y_t = W·[x_{t−1}; x_t; x_{t+1}] + b for size 3, as `torch.nn.Conv1d` with `padding="same"` has it.

    Beyond either end of a text x is zero, so there is an output for each token.
    """

    def __init__(self, inputs: int, filters: int, size: int, start: Start) -> None:
        self.weight = Parameter(start((filters, inputs, size), (inputs * size) ** -0.5))
        self.bias = Parameter(start((filters,), 0))

    def forward(self, X: Floats, run: Pass, lengths: Ints, pooled: bool = False) -> tuple[Floats, Backward]:
        """(T, B, E) to (T, B, filters). If they are max-`pooled`, only the few that win get a gradient."""
        (T, B, E), (filters, _, size) = X.shape, self.weight.value.shape
        text = np.s_[(size - 1) // 2 : (size - 1) // 2 + T]
        is_token = inside(T, lengths)
        padded = run.zeros((T + size - 1, B, E), X.dtype)
        np.multiply(X, is_token, out=padded[text])

        # With each position's window laid out as one row, sliding the filters is one matrix product.
        windows = run.empty((T * B, size * E), X.dtype)
        np.concatenate([padded[k : k + T].reshape(T * B, E) for k in range(size)], axis=1, out=windows)
        W = self.weight.value.transpose(0, 2, 1).copy().reshape(filters, size * E)
        Y = run.product(windows, W.T)
        Y += self.bias.value

        def backward(dY: Floats) -> Floats:
            dY = dY.reshape(Y.shape)
            d_padded = run.zeros(padded.shape, X.dtype)
            if pooled:
                dW = run.zeros(W.shape, X.dtype)
                _back_from_winners(
                    dY.reshape(T, B, filters),
                    padded,
                    W.reshape(filters, size, E),
                    d_padded,
                    dW.reshape(filters, size, E),
                )
            else:
                dW = run.product(dY.T, windows)  # ∂L/∂W = Σ_t dy_t window_tᵀ
                d_windows = run.product(dY, W).reshape(T, B, size, E)
                for k in range(size):  # each x was in `size` windows, and its gradient is the sum
                    d_padded[k : k + T] += d_windows[:, :, k]
            run.add_gradient(self.weight, dW.reshape(filters, size, E).transpose(0, 2, 1).copy())
            run.add_gradient(self.bias, dY.sum(axis=0))
            return np.asarray(d_padded[text] * is_token)

        return Y.reshape(T, B, filters), backward


@kernel
def _back_from_winners(dY: Floats, X: Floats, W: Floats, dX: Floats, dW: Floats) -> None:
    """The same sums, without the terms that are zero."""
    for t in range(dY.shape[0]):
        for b in range(dY.shape[1]):
            for f in range(dY.shape[2]):
                dy = dY[t, b, f]
                for k in range(W.shape[1] if dy else 0):
                    x, dx, w, dw = X[t + k, b], dX[t + k, b], W[f, k], dW[f, k]
                    for e in range(len(x)):
                        dw[e] += dy * x[e]
                        dx[e] += dy * w[e]
