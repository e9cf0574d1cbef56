"""Multi-head self-attention: the queries, keys and values all come from the same tokens."""

import numpy as np

from nlpcli.core.arrays import Floats
from nlpcli.nn.attention import attend
from nlpcli.nn.layer import Backward, Layer, Pass, Start
from nlpcli.nn.linear import Linear
from nlpcli.nn.transformer.positions import Span, rotated, turns


class SelfAttention(Layer):
    """softmax(QKᵀ / √D) V in each head, and one linear layer over all heads' results.

    `depth` is the layer's number in a stack, by which a `Probe` knows it.
    """

    def __init__(self, hidden: int, heads: int, start: Start, depth: int = 0) -> None:
        self.heads, self.depth = heads, depth
        self.input = Linear(hidden, 3 * hidden, start)
        self.output = Linear(hidden, hidden, start)

    def forward(
        self, X: Floats, run: Pass, cache: Floats, spans: list[Span]
    ) -> tuple[Floats, Floats, Backward]:
        """Read X (T, B, H) after the tokens whose keys and values are in `cache` (2, C, B, H).

        Gives the output, the keys and values of all C + T tokens, and the way back, which ends at X.
        """
        (T, B, H), C, N = X.shape, cache.shape[1], self.heads
        D = H // N
        projected, input_backward = self.input.forward(X, run)
        parts = projected.reshape(T, B, 3, H).transpose(2, 0, 1, 3)
        seen = np.concatenate([cache, parts[1:]], axis=1, out=run.empty((2, C + T, B, H), X.dtype))
        key_turns = turns(C + T, D, X.dtype)
        query_turns = key_turns[C:] * D**-0.5
        K, V = seen.reshape(2, C + T, B, N, D)
        Q, K = rotated(parts[0].reshape(T, B, N, D), query_turns, run), rotated(K, key_turns, run)

        results = [attend(Q[queries], K[keys], V[keys], mask, run) for queries, keys, mask in spans]
        mixed = _joined([attended.values for attended, _ in results])
        Y, output_backward = self.output.forward(mixed.reshape(T, B, H), run)
        if run.probe is not None:
            weights = np.zeros((T, B, N, C + T), X.dtype)
            for span, (attended, _) in zip(spans, results, strict=True):
                weights[span.queries, ..., span.keys] = attended.weights.swapaxes(0, 3)
            run.probe.signals[self.depth] = {"attention": weights}

        def backward(dY: Floats) -> Floats:
            d_mixed = output_backward(dY).reshape(T, B, N, D)
            dQ = run.empty(Q.shape, X.dtype)
            dK, dV = run.zeros((2, *K.shape), X.dtype)
            for (queries, keys, _), (_, attend_backward) in zip(spans, results, strict=True):
                dQ[queries], d_keys, d_values = attend_backward(d_mixed[queries])
                dK[keys] += d_keys
                dV[keys] += d_values
            d_parts = rotated(dQ, query_turns.conj(), run), rotated(dK[C:], key_turns[C:].conj(), run), dV[C:]
            return input_backward(np.stack(d_parts, axis=2, out=run.empty((T, B, 3, N, D), X.dtype)))

        return Y, seen, backward


def _joined(parts: list[Floats]) -> Floats:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
