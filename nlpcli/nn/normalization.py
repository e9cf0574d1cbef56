"""Layer normalization: each position's vector is shifted and scaled to mean 0 and variance 1.

The loops are compiled: in numpy they are twenty small operations, and threads queue for the GIL at each.
"""

import numpy as np

from nlpcli.core.arrays import Floats
from nlpcli.core.kernels import kernel
from nlpcli.nn.activations import ONE
from nlpcli.nn.layer import Backward, Layer, Parameter, Pass, Start

EPSILON = np.float32(1e-5)

_ZERO = np.float32(0)


class LayerNorm(Layer):
    """y = (1 + γ) x̂ + β, with x̂ = (x − μ) / σ on the last axis. Both γ and β start at 0."""

    def __init__(self, size: int, start: Start) -> None:
        self.gain = Parameter(start((size,), 0))
        self.bias = Parameter(start((size,), 0))

    def forward(self, X: Floats, run: Pass) -> tuple[Floats, Backward]:
        rows, gamma = np.ascontiguousarray(X).reshape(-1, X.shape[-1]), self.gain.value
        X_hat, Y = run.empty((2, *rows.shape), X.dtype)
        sigma = np.empty(len(rows), X.dtype)
        _normalize(rows, gamma, self.bias.value, sigma, X_hat, Y)

        def backward(dY: Floats) -> Floats:
            dX, (d_gamma, d_beta) = run.empty(rows.shape, X.dtype), np.zeros((2, len(gamma)), X.dtype)
            _normalize_backward(
                np.ascontiguousarray(dY).reshape(Y.shape), gamma, sigma, X_hat, dX, d_gamma, d_beta
            )
            run.add_gradient(self.gain, d_gamma)
            run.add_gradient(self.bias, d_beta)
            return dX.reshape(X.shape)

        return Y.reshape(X.shape), backward


@kernel
def _normalize(X: Floats, gamma: Floats, beta: Floats, sigma: Floats, X_hat: Floats, Y: Floats) -> None:
    H = X.shape[1]
    for p in range(len(X)):
        mean = variance = _ZERO
        for i in range(H):
            mean += X[p, i]
        mean /= np.float32(H)
        for i in range(H):
            variance += (X[p, i] - mean) * (X[p, i] - mean)
        sigma[p] = spread = np.sqrt(variance / np.float32(H) + EPSILON)
        for i in range(H):
            X_hat[p, i] = x_hat = (X[p, i] - mean) / spread
            Y[p, i] = (ONE + gamma[i]) * x_hat + beta[i]


@kernel
def _normalize_backward(
    dY: Floats, gamma: Floats, sigma: Floats, X_hat: Floats, dX: Floats, d_gamma: Floats, d_beta: Floats
) -> None:
    """∂L/∂x = (dx̂ − mean(dx̂) − x̂ mean(dx̂ x̂)) / σ, where dx̂ = (1 + γ) dy."""
    H = dY.shape[1]
    for p in range(len(dY)):
        total = along = _ZERO
        for i in range(H):
            total += (ONE + gamma[i]) * dY[p, i]
            along += (ONE + gamma[i]) * dY[p, i] * X_hat[p, i]
        spread = sigma[p]
        for i in range(H):
            dX[p, i] = ((ONE + gamma[i]) * dY[p, i] - (total + X_hat[p, i] * along) / np.float32(H)) / spread
        for i in range(H):
            d_gamma[i] += dY[p, i] * X_hat[p, i]
            d_beta[i] += dY[p, i]
