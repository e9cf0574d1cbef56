"""The fully connected layer."""

from nlpcli.core.arrays import Floats
from nlpcli.nn.layer import Backward, Layer, Parameter, Pass, Start


class Linear(Layer):
    """y = Wx + b, on the last axis. Given an embedding's `weight`, the two are tied."""

    def __init__(self, inputs: int, outputs: int, start: Start, weight: Parameter | None = None) -> None:
        self.weight = weight or Parameter(start((outputs, inputs), inputs**-0.5))
        self.bias = Parameter(start((outputs,), 0))

    def forward(self, X: Floats, run: Pass) -> tuple[Floats, Backward]:
        W = self.weight.value
        rows = X.reshape(-1, X.shape[-1])
        Y = run.product(rows, W.T)
        Y += self.bias.value

        def backward(dY: Floats) -> Floats:
            dY = dY.reshape(Y.shape)
            run.add_gradient(self.weight, run.product(dY.T, rows))  # ∂L/∂W = Σ dy xᵀ
            run.add_gradient(self.bias, dY.sum(axis=0))  # ∂L/∂b = Σ dy
            return run.product(dY, W).reshape(X.shape)  # ∂L/∂x = Wᵀ dy

        return Y.reshape(*X.shape[:-1], len(W)), backward
