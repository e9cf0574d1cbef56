"""Multi-head self-attention: the queries, keys and values all come from the same tokens."""

import numpy as np

from nlpcli.core.arrays import Floats
from nlpcli.nn.attention import attend
from nlpcli.nn.layer import Backward, Layer, Pass, Start
from nlpcli.nn.linear import Linear
from nlpcli.nn.transformer.positions import Span, rotate, turns


class SelfAttention(Layer):
    """softmax(QKᵀ / √D) V in each head, and one linear layer over all heads' results.

    `depth` is the layer's number in a stack, by which a `Probe` knows it.
    """

    def __init__(self, hidden: int, start: Start, depth: int) -> None:
        self.depth = depth
        self.input = Linear(hidden, 3 * hidden, start)
        self.output = Linear(hidden, hidden, start)

    def forward(
        self, X: Floats, run: Pass, cache: Floats, spans: list[Span]
    ) -> tuple[Floats, Floats, Backward]:
        """Read X (T, B, H) after the tokens whose keys and values are in `cache` (2, B, N, C, D).

        Gives the output, the keys and values of all C + T tokens, and the way back, which ends at X.
        """
        T, (_, B, N, C, D) = len(X), cache.shape
        projected, input_backward = self.input.forward(X, run)
        parts = _by_head(projected, N, D)
        seen = np.concatenate([cache, parts[1:]], axis=3, out=run.empty((2, B, N, C + T, D), X.dtype))
        key_turns = turns(C + T, D, X.dtype)
        query_turns = key_turns[C:] * D**-0.5
        Q = rotate(parts[0], query_turns, out=run.empty((B, N, T, D), X.dtype))
        K, V = rotate(seen[0], key_turns, out=run.empty(seen.shape[1:], X.dtype)), seen[1]

        mixed, tape = run.empty(X.shape, X.dtype), []
        for queries, keys, mask in spans:
            attended, attend_backward = attend(Q[:, :, queries], K[:, :, keys], V[:, :, keys], mask, run)
            _by_head(mixed, N, D)[0, :, :, queries] = attended.values
            tape.append((queries, keys, attended.weights, attend_backward))
        Y, output_backward = self.output.forward(mixed, run)
        if run.probe is not None:
            alpha = np.zeros((B, N, T, C + T), X.dtype)
            for queries, keys, weights, _ in tape:
                alpha[:, :, queries, keys] = weights.swapaxes(2, 3)
            run.probe.signals[self.depth] = {"attention": alpha}

        def backward(dY: Floats) -> Floats:
            (d_mixed,) = _by_head(output_backward(dY), N, D)
            d_projected = run.empty(projected.shape, X.dtype)
            (dQ, dK, dV), d_seen = _by_head(d_projected, N, D), run.zeros((2, B, N, T, D), X.dtype)
            for queries, keys, _, attend_backward in tape:
                cached = max(C - keys.start, 0)  # no gradient goes back into the cache
                d_queries, d_keys, d_values = attend_backward(d_mixed[:, :, queries], cached)
                rotate(d_queries, query_turns[queries].conj(), out=dQ[:, :, queries])
                new = slice(keys.start + cached - C, keys.stop - C)
                d_seen[0, :, :, new] += d_keys
                d_seen[1, :, :, new] += d_values
            rotate(d_seen[0], key_turns[C:].conj(), out=dK)
            dV[...] = d_seen[1]
            return input_backward(d_projected)

        return Y, seen, backward


def _by_head(X: Floats, N: int, D: int) -> Floats:
    """A view of (T, B, parts·N·D) as (parts, B, N, T, D)."""
    T, B, width = X.shape
    return X.reshape(T, B, width // (N * D), N, D).transpose(2, 1, 3, 0, 4)
