"""What all layers share: parameters, and the context of one pass through a network.

A layer's `forward` gives its output `Y` and a function that turns `dY`, the gradient of the loss with
respect to `Y`, into `dX`. That function also hands the gradients of the layer's parameters to the `Pass`.
Shapes are written with T for time, B for batch, E for embedding, H for hidden and V for vocabulary.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from nlpcli.core.arrays import Array, Floats, Ints, aligned_empty

Backward: TypeAlias = Callable[[Floats], Floats]
# Makes a parameter's first value from its shape and spread. See `random_start`.
Start: TypeAlias = Callable[[tuple[int, ...], float], Floats]

_MOST_VALUES = 1 << 60  # numpy cannot describe more; no file or memory will match this many either


@dataclass(eq=False)
class Parameter:
    value: Floats
    frozen: bool = False
    decay: float = 1.0  # its share of the weight decay
    lazy: bool = False  # a large table, of which a step updates only the rows that it used
    reads_state: bool = False  # a matrix that multiplies a hidden state


def random_start(seed: int, dtype: DTypeLike = np.float32) -> Start:
    """Weights drawn uniformly from ±spread."""
    random = np.random.default_rng(seed)
    return lambda shape, spread: random.uniform(-spread, spread, shape).astype(dtype)


def shapes_only(shape: tuple[int, ...], spread: float) -> Floats:
    """A `Start` that takes no memory: for weights about to be loaded, or only counted."""
    return np.broadcast_to(np.float32(0), shape if math.prod(shape) <= _MOST_VALUES else _MOST_VALUES)


class Layer:
    """Finds its parameters among its attributes, and names them as PyTorch would: `output.weight`."""

    def parameters(self) -> dict[str, Parameter]:
        """A parameter that two layers share appears once, under its first name."""
        names: dict[Parameter, str] = {}
        for name, parameter in self.named_parameters():
            names.setdefault(parameter, name)
        return {name: parameter for parameter, name in names.items()}

    def named_parameters(self) -> Iterator[tuple[str, Parameter]]:
        for attribute, value in vars(self).items():
            members = enumerate(value) if isinstance(value, list) else [(None, value)]
            for position, member in members:
                name = attribute if position is None else f"{attribute}.{position}"
                if isinstance(member, Parameter):
                    yield name, member
                elif isinstance(member, Layer):
                    yield from ((f"{name}.{inner}", each) for inner, each in member.named_parameters())

    def parameter_count(self) -> int:
        return sum(math.prod(parameter.value.shape) for parameter in self.parameters().values())


@dataclass
class Probe:
    """A look inside the recurrent layers, which are numbered from 0. Arrays have shape (T, B, H)."""

    clamps: dict[tuple[int, int], float] = field(default_factory=dict)  # (layer, unit): its hidden state
    signals: dict[int, dict[str, Floats]] = field(default_factory=dict)  # states and gates, by name
    gradients: dict[int, dict[str, Floats]] = field(default_factory=dict)  # ∂J/∂state, after backward


class Pass:
    """One thread's context for a forward pass and the backward pass after it.

    With `random`, it is a training pass, and dropout applies. `compiled` loops repay their loading
    from a few thousand tokens on; a backward pass always uses them.
    """

    def __init__(
        self, random: np.random.Generator | None = None, compiled: bool = False, probe: Probe | None = None
    ) -> None:
        self.random = random
        self.compiled = compiled
        self.probe = probe
        self.gradients: dict[Parameter, Floats] = {}
        self.row_gradients: dict[Parameter, list[tuple[Ints, Floats]]] = {}  # (ids, their rows), if lazy
        self._buffers: list[Array] = []
        self._buffers_used = 0

    def restart(self, random: np.random.Generator | None = None) -> "Pass":
        """Begin another pass in the same memory. Arrays from the last one must not be used again."""
        self.random = random
        self.gradients, self.row_gradients = {}, {}
        self._buffers_used = 0
        return self

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> Floats:
        """An array that lasts until `restart`. Fresh memory for each step would cost more than the sums."""
        size = math.prod(shape) * np.dtype(dtype).itemsize
        if self._buffers_used == len(self._buffers):
            self._buffers.append(aligned_empty((size,), np.uint8))
        elif len(self._buffers[self._buffers_used]) < size:
            self._buffers[self._buffers_used] = aligned_empty((size,), np.uint8)
        self._buffers_used += 1
        return np.ndarray(shape, dtype, self._buffers[self._buffers_used - 1])

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> Floats:
        array = self.empty(shape, dtype)
        array.view(np.uint8).fill(0)
        return array

    def product(self, A: Floats, B: Floats) -> Floats:
        """`A @ B` for matrices, in memory that lasts until `restart`."""
        return np.matmul(A, B, out=self.empty((A.shape[0], B.shape[1]), A.dtype))

    def add_gradient(self, parameter: Parameter, gradient: Floats) -> None:
        """Takes `gradient` over, and may change it."""
        if parameter in self.gradients:
            self.gradients[parameter] += gradient
        else:
            self.gradients[parameter] = gradient
