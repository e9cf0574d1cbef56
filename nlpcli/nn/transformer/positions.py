"""Where a token stands, and which others it may see. Only distances matter, so any length can be read."""

import functools
from typing import NamedTuple

import numpy as np

from nlpcli.core.arrays import Array, Floats, Ints
from nlpcli.nn.attention import hiding

_SLOWEST_TURN = 1e-3  # radians a token
_QUERIES_AT_ONCE = 32


class Span(NamedTuple):
    """Some queries, and the keys within their reach."""

    queries: slice
    keys: slice
    mask: Floats  # (B or 1, S, T)


def spans(cached: int, new: int, context: int, is_causal: bool, lengths: Ints | None) -> list[Span]:
    """Who attends to whom, when `new` tokens follow `cached` ones. Work grows in step with the length.

    A token sees those fewer than `context` places away, itself included. If causal, it sees none after it.
    """
    found = []
    for first in range(0, new, _QUERIES_AT_ONCE):
        end, ahead = min(first + _QUERIES_AT_ONCE, new), 0 if is_causal else context - 1
        keys = slice(max(cached + first - context + 1, 0), cached + min(end + ahead, new))
        places = np.arange(keys.start, keys.stop)[None, :, None] - cached
        distance = np.arange(first, end) - places
        is_hidden = (distance >= context) | (distance < -ahead)
        if lengths is not None and not is_causal:
            is_hidden = is_hidden | (places >= lengths[:, None, None])
        found.append(Span(slice(first, end), keys, hiding(is_hidden)))
    return found


def turns(positions: int, size: int, dtype: np.dtype[np.floating]) -> Array:
    """e^(i t θ) for each position t and each of a head's `size / 2` speeds θ: (positions, size / 2)."""
    return _turns(1 << positions.bit_length(), size, dtype)[:positions]


@functools.lru_cache(8)
def _turns(positions: int, size: int, dtype: np.dtype[np.floating]) -> Array:
    speeds = _SLOWEST_TURN ** (np.arange(0, size, 2) / size)
    angles = np.arange(positions)[:, None] * speeds
    return np.asarray(np.exp(1j * angles), np.result_type(dtype, np.complex64))


def rotate(X: Floats, by: Array, out: Floats) -> Floats:
    """Rotary positions: each pair of numbers in X (B, N, T, D), taken as a complex one, is turned.

    The product of a query turned by tθ and a key turned by sθ depends on t − s alone. To go back,
    turn the gradient the other way, by `by.conj()`.
    """
    np.multiply(X.view(by.dtype), by, out=out.view(by.dtype))
    return out
