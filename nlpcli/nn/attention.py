"""Attention: each query takes a mean of the values, weighted by how well it matches their keys.

Shapes are written with T for the queries' positions, S for the keys', N for heads and D for a head's size.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nlpcli.core.arrays import Array, Floats
from nlpcli.nn.layer import Pass

_HIDDEN_SCORE = np.float32(-1e9)  # unlike −∞, it gives no NaN for a query that may see nothing


class Attended(NamedTuple):
    values: Floats  # (T, B, N, D)
    weights: Floats  # (S, B, N, T); those of one query add up to 1


def hiding(is_hidden: Array) -> Floats:
    """What to add to the scores so that these keys get no weight at all."""
    mask: Floats = is_hidden * _HIDDEN_SCORE
    return mask


def attend(
    Q: Floats, K: Floats, V: Floats, mask: Floats | None, run: Pass
) -> tuple[Attended, Callable[[Floats], tuple[Floats, Floats, Floats]]]:
    """y_t = Σ_s α_ts v_s, with α_t = softmax_s(q_t·k_s + mask). The way back gives dQ, dK and dV.

    Keys come first in the scores, and so in `mask`: numpy sums over a first axis several times faster.
    """
    alpha = _match(K, Q, run)
    if mask is not None:
        alpha += mask
    alpha -= alpha.max(axis=0)
    np.exp(alpha, out=alpha)
    alpha *= 1 / alpha.sum(axis=0)

    def backward(dY: Floats) -> tuple[Floats, Floats, Floats]:
        d_scores = _match(V, dY, run)  # ∂L/∂α_ts = dy_t·v_s, and then through the softmax:
        d_scores -= np.einsum("sbnt,sbnt->bnt", alpha, d_scores)
        d_scores *= alpha  # ∂L/∂score_ts = α_ts (∂L/∂α_ts − Σ_r α_tr ∂L/∂α_tr)
        return _mix(d_scores.swapaxes(0, 3), K, run), _mix(d_scores, Q, run), _mix(alpha, dY, run)

    return Attended(_mix(alpha.swapaxes(0, 3), V, run), alpha), backward


def _match(X: Floats, Y: Floats, run: Pass) -> Floats:
    """x_i·y_j for each pair of positions: from (I, B, N, D) and (J, B, N, D) to (I, B, N, J)."""
    return _mix(X, Y.swapaxes(0, 3), run)


def _mix(weights: Floats, X: Floats, run: Pass) -> Floats:
    """Σ_j weight_ij x_j: from (I, B, N, J) and (J, B, N, D) to (I, B, N, D)."""
    mixed = run.empty((*weights.shape[:3], X.shape[3]), X.dtype)
    by_head = (1, 2, 0, 3)
    np.matmul(weights.transpose(by_head), X.transpose(by_head), out=mixed.transpose(by_head))
    return mixed
