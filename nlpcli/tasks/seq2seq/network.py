"""The two halves of a translator, after Luong, Pham and Manning (2015).

Attention comes after the decoder's recurrence and does not feed back into it, so in training the whole target
goes through each layer in one call. Shapes are written with S for the source's length and T for the target's.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nlpcli.core.arrays import Array, Floats, Ints
from nlpcli.core.errors import NlpcliError
from nlpcli.nn.activations import tanh, tanh_slope
from nlpcli.nn.attention import attend, hiding
from nlpcli.nn.dropout import dropout
from nlpcli.nn.embedding import Embedding, Lookup
from nlpcli.nn.layer import Layer, Pass, Start
from nlpcli.nn.linear import Linear
from nlpcli.nn.recurrent import RecurrentStack, find_cell

MAX_LAYERS = 64
MANY_TOKENS = 1000  # a vocabulary of words or subwords, rather than an alphabet


@dataclass(frozen=True)
class Architecture:
    model: str = "lstm"
    activation: str = "tanh"  # of a plain RNN
    embedding: int = 64
    hidden: int = 256  # in the decoder; each of the encoder's two directions has half
    layers: int = 1  # in the encoder
    decoder_layers: int = 1
    attention: bool = True
    tied: bool = False  # the output layer's weights are the target embeddings
    dropout: float = 0.0

    def __post_init__(self) -> None:
        find_cell(self.model, self.activation)
        if self.hidden < 2 or self.hidden % 2:
            raise NlpcliError("--hidden must be even, since the encoder's two directions share it")
        if self.embedding < 1 or not 1 <= self.decoder_layers <= self.layers <= MAX_LAYERS:
            raise NlpcliError(f"sizes must be at least 1, and there may be at most {MAX_LAYERS} layers")
        if not 0 <= self.dropout < 1:
            raise NlpcliError("dropout must be at least 0 and less than 1")


class Memory(NamedTuple):
    """What the encoder leaves for the decoder."""

    states: Floats  # (S, B, H): each source token in its context
    lengths: Ints  # (B,)
    summary: Floats  # the decoder's first state. Without attention, this is all that it gets: the bottleneck


class Decoded(NamedTuple):
    logits: Floats
    state: Floats
    weights: Floats | None  # (B, S, T): how much each step attended to each source token


class Encoder(Layer):
    """Reads the source in both directions."""

    def __init__(self, vocabulary: int, shape: Architecture, start: Start) -> None:
        cell, self.summaries = find_cell(shape.model, shape.activation), shape.decoder_layers
        self.embedding = Embedding(vocabulary, shape.embedding, start, _spread(vocabulary))
        self.recurrent = RecurrentStack(
            cell, shape.embedding, shape.hidden // 2, shape.layers, start, True, shape.dropout
        )

    def forward(
        self, ids: Ints, lengths: Ints, run: Pass
    ) -> tuple[Memory, Callable[[Floats | None, Floats], None]]:
        """For ids (S, B): the memory, and the way back from the gradients of its states and summary."""
        X, embedding_backward = _embed(self.embedding, ids, self.recurrent.dropout, run)
        (states, final), recurrent_backward = self.recurrent.forward(X, run, lengths=lengths)
        states, dropout_backward = dropout(states, self.recurrent.dropout, run)
        top = -2 * self.summaries
        forwards, backwards = np.s_[top::2], np.s_[top + 1 :: 2]

        def backward(d_states: Floats | None, d_summary: Floats) -> None:
            d_final = np.zeros_like(final)
            d_final[forwards], d_final[backwards] = np.split(d_summary, 2, axis=-1)
            dY = None if d_states is None else dropout_backward(d_states)
            embedding_backward(recurrent_backward(dY, d_final).sequence)

        return Memory(states, lengths, np.concatenate([final[forwards], final[backwards]], axis=-1)), backward


class Decoder(Layer):
    """A language model of the target that also looks at the source. With its state h and the memory m:

    α_t = softmax_s(m_s · W_a h_t / √H)    c_t = Σ_s α_ts m_s    ŷ_t = softmax(W tanh(W_c [h_t; c_t]))
    """

    def __init__(self, vocabulary: int, shape: Architecture, start: Start) -> None:
        cell, E, H = find_cell(shape.model, shape.activation), shape.embedding, shape.hidden
        self.embedding = Embedding(vocabulary, E, start, 0.1 if shape.tied else _spread(vocabulary))
        self.recurrent = RecurrentStack(cell, E, H, shape.decoder_layers, start, dropout=shape.dropout)
        self.query = Linear(H, H, start) if shape.attention else None
        self.combine = Linear(2 * H if shape.attention else H, E if shape.tied else H, start)
        self.output = Linear(
            len(self.combine.bias.value), vocabulary, start, self.embedding.weight if shape.tied else None
        )

    def forward(
        self, previous: Ints, memory: Memory, state: Floats, run: Pass, wanted: Array | None = None
    ) -> tuple[Decoded, Callable[[Floats], tuple[Floats | None, Floats]]]:
        """Read the ids (T, B) from `state`, and give the next token's logits, (T·B, V), or the `wanted` rows.

        In a beam search, the ids are (1, K·B): K guesses, whose states share each source's memory.
        The way back gives the gradients of the memory's states and of `state`.
        """
        rate, (S, B, H) = self.recurrent.dropout, memory.states.shape
        X, embedding_backward = _embed(self.embedding, previous, rate, run)
        (own, state), recurrent_backward = self.recurrent.forward(X, run, state)
        own, own_dropout_backward = dropout(own, rate, run)
        both, weights = own, None
        if self.query is not None:
            Q, query_backward = self.query.forward(own, run)
            Q *= H**-0.5
            Q, M = _as_one_head(Q.reshape(-1, B, H)), _as_one_head(memory.states)
            is_padding = np.arange(S)[:, None] >= memory.lengths[:, None, None]
            attended, attend_backward = attend(Q, M, M, hiding(is_padding.repeat(Q.shape[2], axis=2)), run)
            both = np.concatenate([own, _time_first(attended.values).reshape(own.shape)], axis=-1)
            weights = attended.weights[:, 0]
        rows = slice(None) if wanted is None else wanted.ravel()
        Z, combine_backward = self.combine.forward(both.reshape(previous.size, -1)[rows], run)
        Y = tanh(Z)
        dropped, dropout_backward = dropout(Y, rate, run)
        logits, output_backward = self.output.forward(dropped, run)

        def backward(d_logits: Floats) -> tuple[Floats | None, Floats]:
            dZ = dropout_backward(output_backward(d_logits)) * tanh_slope(Y)
            d_both, d_memory = run.zeros(both.shape, both.dtype), None
            d_both.reshape(previous.size, -1)[rows] = combine_backward(dZ)
            d_own = d_both[..., :H]
            if self.query is not None:
                dQ, d_keys, d_values = attend_backward(_as_one_head(d_both[..., H:]))
                d_own = d_own + query_backward(_time_first(dQ) * H**-0.5)
                d_memory = _time_first(d_keys + d_values)
            d_rows, d_state = recurrent_backward(own_dropout_backward(d_own))
            embedding_backward(d_rows)
            return d_memory, d_state

        return Decoded(logits, state, weights), backward


def _as_one_head(X: Floats) -> Floats:
    """(T, B, H) as `attend` takes it, (B, 1, T, H)."""
    return X.swapaxes(0, 1)[:, None]


def _time_first(X: Floats) -> Floats:
    return X[:, 0].swapaxes(0, 1)


def _spread(vocabulary: int) -> float:
    """A rare word keeps much of its first value, so a large vocabulary starts with little noise in it."""
    return 0.1 if vocabulary >= MANY_TOKENS else 1.0


def _embed(
    embedding: Embedding, ids: Ints, rate: float, run: Pass
) -> tuple[Lookup, Callable[[Floats], None]]:
    (rows, places), lookup_backward = embedding.lookup(ids, run)
    # A token's row serves the whole batch, and an alphabet has too few for the noise to average out.
    rows, dropout_backward = dropout(rows, rate if len(embedding.weight.value) >= MANY_TOKENS else 0, run)
    return Lookup(rows, places), lambda d_rows: lookup_backward(dropout_backward(d_rows))
