"""Filters that slide over a text, each looking at a few neighbouring tokens at a time."""

import numpy as np

from nlpcli.core.arrays import Floats, Ints
from nlpcli.nn.layer import Backward, Layer, Parameter, Pass, Start
from nlpcli.nn.pooling import inside


class Convolution(Layer):
    """y_t = W·[x_{t−1}; x_t; x_{t+1}] + b for size 3, as `torch.nn.Conv1d` with `padding="same"` has it.

    Beyond either end of a text x is zero, so there is an output for each token.
    """

    def __init__(self, inputs: int, filters: int, size: int, start: Start) -> None:
        self.weight = Parameter(start((filters, inputs, size), (inputs * size) ** -0.5))
        self.bias = Parameter(start((filters,), 0))

    def forward(self, X: Floats, run: Pass, lengths: Ints) -> tuple[Floats, Backward]:
        """(T, B, E) to (T, B, filters)."""
        (T, B, E), (filters, _, size) = X.shape, self.weight.value.shape
        text = np.s_[(size - 1) // 2 : (size - 1) // 2 + T]
        is_token = inside(T, lengths)
        padded = run.zeros((T + size - 1, B, E), X.dtype)
        np.multiply(X, is_token, out=padded[text])

        # With each position's window laid out as one row, sliding the filters is one matrix product.
        windows = run.empty((T * B, size * E), X.dtype)
        np.concatenate([padded[k : k + T].reshape(T * B, E) for k in range(size)], axis=1, out=windows)
        W = self.weight.value.transpose(0, 2, 1).reshape(filters, size * E)
        Y = run.product(windows, W.T)
        Y += self.bias.value

        def backward(dY: Floats) -> Floats:
            dY = dY.reshape(Y.shape)
            dW = run.product(dY.T, windows)  # ∂L/∂W = Σ_t dy_t window_tᵀ
            run.add_gradient(self.weight, dW.reshape(filters, size, E).transpose(0, 2, 1).copy())
            run.add_gradient(self.bias, dY.sum(axis=0))
            d_windows = run.product(dY, W).reshape(T, B, size, E)
            d_padded = run.zeros(padded.shape, X.dtype)
            for k in range(size):  # each x was in `size` windows, and its gradient is the sum
                d_padded[k : k + T] += d_windows[:, :, k]
            return np.asarray(d_padded[text] * is_token)

        return Y.reshape(T, B, filters), backward
