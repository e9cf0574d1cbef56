"""Choosing the rows to hold out: the same share of each label, and never a text that also trains."""

import numpy as np

from nlpcli.core.arrays import Array, Ints

_ENOUGH_ROWS = 200
_PLENTY_OF_ROWS = 10_000


def usual_share(rows: int) -> float:
    """A tenth; up to a fifth of a small table, and no more of a large one than a good estimate takes."""
    return min(max(0.1, _ENOUGH_ROWS / rows), 0.2, _PLENTY_OF_ROWS / rows)


def text_groups(texts: list[str]) -> Ints:
    """For each text, the row of its first copy. Case and spacing do not tell copies apart."""
    first_rows: dict[str, int] = {}
    keys = (" ".join(text.casefold().split()) for text in texts)
    return np.fromiter(map(first_rows.setdefault, keys, range(len(texts))), np.int64, len(texts))


def held_out_rows(texts: list[str], targets: Ints, share: float, seed: int) -> Array:
    """Whether each row is held out. Every label keeps at least one row to train on."""
    groups = text_groups(texts)
    sizes = np.bincount(groups, minlength=len(texts))
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(sizes))
    is_chosen = np.zeros(len(texts), bool)
    for label, rows in enumerate(np.bincount(targets)):
        candidates = shuffled[targets[shuffled] == label]
        quota = max(round(share * rows), sizes[candidates].min(initial=rows)) if share else 0
        candidates = candidates[sizes[candidates] <= quota]
        is_chosen[candidates[np.cumsum(sizes[candidates]) <= quota]] = True
    is_untrained = np.bincount(targets, ~is_chosen[groups]) == 0
    is_chosen[groups[is_untrained[targets]]] = False
    return np.asarray(is_chosen[groups])
