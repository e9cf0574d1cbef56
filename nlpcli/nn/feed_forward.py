"""A feed-forward net: fully connected layers, each followed by the rectifier."""

import numpy as np

from nlpcli.core.arrays import Floats
from nlpcli.nn.layer import Backward, Layer, Pass, Start
from nlpcli.nn.linear import Linear


def relu(X: Floats) -> tuple[Floats, Backward]:
    """y = max(x, 0). Its slope is 1 where x is positive, and otherwise 0."""
    return np.maximum(X, 0), lambda dY: dY * (X > 0)


class FeedForward(Layer):
    """h = ReLU(Wx + b), `layers` times over."""

    def __init__(self, inputs: int, hidden: int, layers: int, start: Start) -> None:
        self.layers = [Linear(hidden if depth else inputs, hidden, start) for depth in range(layers)]

    def forward(self, X: Floats, run: Pass) -> tuple[Floats, Backward]:
        tape = []
        for layer in self.layers:
            Z, linear_backward = layer.forward(X, run)
            X, relu_backward = relu(Z)
            tape += [linear_backward, relu_backward]
        return X, in_reverse(tape)


def in_reverse(tape: list[Backward]) -> Backward:
    """The chain rule: the way back through several layers, from theirs in forward order."""

    def backward(gradient: Floats) -> Floats:
        for step in reversed(tape):
            gradient = step(gradient)
        return gradient

    return backward
