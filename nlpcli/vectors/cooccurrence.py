"""Counting how often each word stands near each other word, without ever holding the dense matrix.

The places of each word are gathered first. Its row is then added up in one dense buffer, of which only
the cells that were touched are kept.
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from nlpcli.core.arrays import Floats, Ints
from nlpcli.core.events import Event, Progress
from nlpcli.core.kernels import inline, kernel
from nlpcli.core.kernels.primitives import prefetch
from nlpcli.core.limits import require_memory
from nlpcli.core.threads import Pool
from nlpcli.vectors.corpus import Corpus
from nlpcli.vectors.sparse import SparseRows, balanced_slices, index_type, starts_of

_PAIRS_AT_ONCE = 1 << 21
_PLACES_AT_ONCE = 1 << 23
_BYTES_A_CELL = 20  # its column, its count, its PPMI both ways round, and a share of the file


class _Occurrences(NamedTuple):
    """Word `w` stands at `ids[places[starts[w] : starts[w + 1]]]`."""

    ids: Ints
    places: Ints
    starts: Ints


def distance_weights(window: int, raw: bool) -> Floats:
    """What a context counts for at distance 1, 2, ...: all 1, or for a window of 5: 1, 0.8, ..., 0.2."""
    return np.ones(window) if raw else np.arange(window, 0, -1) / window


def count_pairs(
    corpus: Corpus, by_distance: Floats, by_word: Floats, pool: Pool
) -> Generator[Event, None, SparseRows]:
    """count(w, c) = by_word[w] · by_word[c] · Σ by_distance[d − 1], over each time they stand d apart."""
    size, span = len(corpus.words), 2 * len(by_distance)
    occurrences = _occurrences(corpus)

    def count_rows(rows: slice) -> SparseRows:
        most_cells = int(np.minimum(corpus.frequencies[rows] * span, size).sum())
        starts = np.zeros(rows.stop - rows.start + 1, np.int64)
        columns, values = np.empty(most_cells + 1, index_type(size)), np.empty(most_cells, np.float32)
        _count_rows(occurrences, rows.start, by_distance, by_word, np.zeros(size), starts, columns, values)
        return SparseRows(starts, columns[: starts[-1]], values[: starts[-1]], size)

    slices = balanced_slices(occurrences.starts, _PAIRS_AT_ONCE // span)
    lengths, columns, values = [], bytearray(), bytearray()  # these grow in place, as arrays cannot
    for first in range(0, len(slices), pool.size):
        batch = slices[first : first + pool.size]
        for part in pool.map(count_rows, batch):
            lengths.append(np.diff(part.starts))
            columns += part.columns.data
            values += part.values.data
        cells = len(values) // 4
        require_memory(cells * _BYTES_A_CELL, "counting these pairs", "raise --min-count or lower --window")
        yield Progress("counting", int(occurrences.starts[batch[-1].stop]), corpus.size, "words")
    starts = starts_of(np.concatenate(lengths))
    return SparseRows(
        starts, np.frombuffer(columns, index_type(size)), np.frombuffer(values, np.float32), size
    )


def _occurrences(corpus: Corpus) -> _Occurrences:
    """A counting sort of the text's places by their words."""
    starts = starts_of(corpus.frequencies)
    places = np.empty(len(corpus.ids), np.uint32 if len(corpus.ids) < 2**32 else np.int64)
    next_free = starts.copy()  # the last entry serves the boundaries
    for first in range(0, len(corpus.ids), _PLACES_AT_ONCE):
        _sort_places(corpus.ids[first : first + _PLACES_AT_ONCE], first, next_free, places)
    return _Occurrences(corpus.ids, places, starts)


@kernel
def _sort_places(ids: Ints, first: int, next_free: Ints, places: Ints) -> None:
    for at in range(len(ids)):
        places[next_free[ids[at]]] = first + at
        next_free[ids[at]] += 1


@kernel
def _count_rows(
    text: _Occurrences,
    first_word: int,
    by_distance: Floats,
    by_word: Floats,
    row: Floats,
    starts: Ints,
    columns: Ints,
    values: Floats,
) -> None:
    cells = 0
    for index in range(len(starts) - 1):
        word = first_word + index
        for k in range(text.starts[word], text.starts[word + 1]):
            prefetch(text.ids, text.places[min(k + 12, len(text.places) - 1)])
            cells = _count_side(text.ids, text.places[k], -1, by_distance, row, columns, cells)
            cells = _count_side(text.ids, text.places[k], +1, by_distance, row, columns, cells)
        for cell in range(starts[index], cells):
            context = columns[cell]
            values[cell] = row[context] * by_word[word] * by_word[context]
            row[context] = 0
        starts[index + 1] = cells


@inline
def _count_side(
    ids: Ints, place: int, direction: int, by_distance: Floats, row: Floats, columns: Ints, cells: int
) -> int:
    """Add the contexts on one side of a place to `row`, noting each new one in `columns`."""
    for step in range(len(by_distance)):
        context = ids[place + direction * (step + 1)]  # before the first word, -1 is the final boundary
        if context == len(row):
            break
        columns[cells] = context  # written every time and kept only if new, which saves a branch
        cells += row[context] == 0
        row[context] += by_distance[step]
    return cells
