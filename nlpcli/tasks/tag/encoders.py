"""What turns each word's vector into a vector of the word in its sentence. All of them look both ways."""

import dataclasses
from typing import TypeAlias

import numpy as np

from nlpcli.core.arrays import Floats, Ints
from nlpcli.core.errors import NlpcliError
from nlpcli.nn.convolution import Convolution
from nlpcli.nn.dropout import dropout
from nlpcli.nn.embedding import Lookup, add_to_rows
from nlpcli.nn.feed_forward import in_reverse, relu
from nlpcli.nn.layer import Layer, Pass, Start
from nlpcli.nn.recurrent import CELLS, RecurrentStack
from nlpcli.nn.recurrent.layer import BackwardThroughTime, Unrolled
from nlpcli.nn.transformer import TransformerStack, check_shape

MODELS = ("lstm", "rnn", "gru", "cnn", "transformer")
MAX_LAYERS = 64

_FILTER_SIZE = 3


@dataclasses.dataclass(frozen=True)
class Architecture:
    model: str = "lstm"
    embedding: int = 64
    hidden: int = 96  # in each direction, for a recurrent net
    layers: int = 1
    dropout: float = 0.3
    heads: int = 4  # this and `context` are a Transformer's
    context: int = 8

    def __post_init__(self) -> None:
        if self.model not in MODELS:
            raise NlpcliError(
                f"--model {self.model} does not suit this task; choose from {', '.join(MODELS)}"
            )
        if min(self.embedding, self.hidden) < 1 or not 1 <= self.layers <= MAX_LAYERS:
            raise NlpcliError(f"sizes must be at least 1, and there may be at most {MAX_LAYERS} layers")
        if not 0 <= self.dropout < 1:
            raise NlpcliError("dropout must be at least 0 and less than 1")
        if self.model == "transformer":
            check_shape(self.hidden, self.heads, self.context)


class ConvolutionStack(Layer):
    """h ← h + ReLU(conv(h)), behind a `RecurrentStack`'s contract. Each layer sees one word further."""

    def __init__(self, inputs: int, hidden: int, levels: int, start: Start, dropout: float) -> None:
        self.outputs, self.dropout = hidden, dropout
        self.layers = [
            Convolution(hidden if depth else inputs, hidden, _FILTER_SIZE, start) for depth in range(levels)
        ]

    def forward(self, X: Lookup, run: Pass, *, lengths: Ints) -> tuple[Unrolled, BackwardThroughTime]:
        H, tape = X.rows[X.places], []
        for depth, layer in enumerate(self.layers):
            below, dropout_backward = dropout(H, self.dropout if depth else 0, run)
            Z, convolution_backward = layer.forward(below, run, lengths)
            Y, relu_backward = relu(Z)
            H = H + Y if depth else Y
            tape.append(in_reverse([dropout_backward, convolution_backward, relu_backward]))
        no_state = np.zeros(0, H.dtype)

        def backward(dY: Floats | None, d_final: Floats | None = None) -> Unrolled:
            assert dY is not None
            for layer_backward in reversed(tape[1:]):
                dY = dY + layer_backward(dY)
            d_rows = run.zeros(X.rows.shape, H.dtype)
            add_to_rows(d_rows, X.places, tape[0](dY))
            return Unrolled(d_rows, no_state)

        return Unrolled(H, no_state), backward


Encoder: TypeAlias = RecurrentStack | ConvolutionStack | TransformerStack


def make_encoder(shape: Architecture, inputs: int, start: Start) -> Encoder:
    sizes = inputs, shape.hidden, shape.layers
    if shape.model == "cnn":
        return ConvolutionStack(*sizes, start, shape.dropout)
    if shape.model == "transformer":
        return TransformerStack(*sizes, start, True, shape.dropout / 2, shape.heads, shape.context)
    return RecurrentStack(CELLS[shape.model], *sizes, start, bidirectional=True, dropout=shape.dropout)
