"""Layer normalization: each position's vector is shifted and scaled to mean 0 and variance 1."""

import numpy as np

from nlpcli.core.arrays import Floats
from nlpcli.nn.layer import Backward, Layer, Parameter, Pass, Start

EPSILON = 1e-5


class LayerNorm(Layer):
    """y = (1 + γ) x̂ + β, with x̂ = (x − μ) / σ on the last axis. Both γ and β start at 0."""

    def __init__(self, size: int, start: Start) -> None:
        self.gain = Parameter(start((size,), 0))
        self.bias = Parameter(start((size,), 0))

    def forward(self, X: Floats, run: Pass) -> tuple[Floats, Backward]:
        H, gain = X.shape[-1], 1 + self.gain.value
        rows = X.reshape(-1, H)
        X_hat, Y = run.empty(rows.shape, X.dtype), run.empty(rows.shape, X.dtype)
        np.subtract(rows, np.einsum("ph->p", rows)[:, None] / H, out=X_hat)
        inverse_sigma = (np.vecdot(X_hat, X_hat)[:, None] / H + EPSILON) ** -0.5
        X_hat *= inverse_sigma
        np.multiply(X_hat, gain, out=Y)
        Y += self.bias.value

        def backward(dY: Floats) -> Floats:
            dY = dY.reshape(rows.shape)
            dX = np.multiply(dY, X_hat, out=run.empty(rows.shape, X.dtype))
            run.add_gradient(self.gain, dX.sum(axis=0))  # ∂L/∂γ = Σ dy x̂
            run.add_gradient(self.bias, dY.sum(axis=0))  # ∂L/∂β = Σ dy
            # ∂L/∂x = (dx̂ − mean(dx̂) − x̂ mean(dx̂ x̂)) / σ, where dx̂ = (1 + γ) dy
            np.multiply(X_hat, (dX @ gain)[:, None] / -H, out=dX)
            dX -= (dY @ gain)[:, None] / H
            dX += np.multiply(dY, gain, out=run.empty(rows.shape, X.dtype))
            dX *= inverse_sigma
            return dX.reshape(X.shape)

        return Y.reshape(X.shape), backward
