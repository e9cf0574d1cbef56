"""The BPE algorithm: merge the commonest adjacent pair of symbols, and repeat.

The textbook counts every pair again after each merge. But a merge changes only the pairs beside it:

    n e w e s t   --e+s-->   n e w es t       loses w+e and s+t, gains w+es and es+t

So each pair keeps its count and a list of where it stands, and a merge visits those places alone. Every
gained pair holds the new token, so after a pair is first listed its count can only fall. That lets the lists
and the heap go stale: an entry is checked when it is used. Ties go to the pair that occurs first.
"""

from typing import NamedTuple

import numpy as np

from nlpcli.core.arrays import Ints
from nlpcli.core.errors import NlpcliError
from nlpcli.core.kernels import inline, kernel
from nlpcli.core.kernels.primitives import prefetch
from nlpcli.core.limits import require_memory
from nlpcli.tokenizers.bpe.heap import COUNT, TAG, replace_top, rise
from nlpcli.tokenizers.bpe.pair_table import ABSENT, NUMBER, empty_pair_table, find_slot, put_pair
from nlpcli.tokenizers.bpe.rows import Rows

MAX_TOKEN_BYTES = 1024  # else text without spaces would grow one token by a little at every merge
MAX_SYMBOLS = 700_000_000  # three list entries for each must be countable in 31 bits

NONE = -1
PAIR, BEFORE, AFTER, WORD = range(4)  # a place: the pair that starts there, its neighbours, its word
LEFT, RIGHT, FIRST, END = range(4)  # a pair: its symbols, and its stretch of `occurrences`
PAIRS, LISTED, QUEUED, TOKENS = range(4)  # how much of `pairs`, `occurrences`, `heap` and `widths` is in use

_BYTES_A_SYMBOL = 50
_PLACES_A_CALL = 1 << 21  # about 50 ms, after which Ctrl-C gets its turn
_LOOK_AHEAD = 12


class _State(NamedTuple):
    places: Ints  # (symbols, 4): the distinct words, end to end
    weights: Ints  # how often each word occurs
    pairs: Ints  # (pairs, 4)
    counts: Ints  # each pair's occurrences, weighted
    occurrences: Ints  # the places of each pair, in order
    heap: Ints
    gained: Ints  # (n, 2): places, with the new pairs there, that wait to be listed
    newest: Ints  # (tokens, 2): the latest pair to have a token on its LEFT, and on its RIGHT
    widths: Ints  # each token's length in bytes
    used: Ints


class Learner:
    """Learns up to `most` merges from distinct words, given as symbols. New tokens take the next ids."""

    def __init__(self, words: Rows, weights: Ints, widths: Ints, most: int) -> None:
        size = len(words.flat)
        if size > MAX_SYMBOLS:
            raise NlpcliError(f"the distinct words pass the limit of {MAX_SYMBOLS:,} symbols; train on less")
        require_memory(size * _BYTES_A_SYMBOL, "learning from these distinct words", "train on less text")
        tokens = len(widths) + min(most, size)
        # A merge removes a place and gains at most two pairs. Memory that stays untouched costs nothing.
        self._state = state = _State(
            places=np.empty((size, 4), np.int32),
            weights=weights,
            pairs=np.empty((3 * size, 4), np.int32),
            counts=np.empty(3 * size, np.int64),
            occurrences=np.empty(3 * size + _LOOK_AHEAD, np.int32),
            heap=np.empty((3 * size, 2), np.int64),
            gained=np.empty((size, 2), np.int32),
            newest=np.full((tokens, 2), NONE, np.int32),
            widths=np.concatenate([widths, np.zeros(tokens - len(widths), np.int64)]),
            used=np.array([0, 0, 0, len(widths)]),
        )
        numbers = empty_pair_table(min(size, len(widths) ** 2))
        gains = 0
        cuts = np.searchsorted(words.bounds, np.arange(0, size, _PLACES_A_CALL)).tolist()
        for first, end in zip(cuts, [*cuts[1:], words.size], strict=True):
            gains = _add_words.sized(size * 4)(state, words, first, end, numbers, gains)
        _list_first_pairs.sized(size * 2)(state, gains)
        self._microseconds_a_merge = 20 + size / 8

    def learn(self, most: int, min_count: int) -> Ints:
        """Some more merges, as rows of left, right, count and tokens saved. None, if no pair is left."""
        merges = np.empty((most, 4), np.int64)
        work = self._microseconds_a_merge * min(most, len(self._state.places))
        return merges[: _learn.sized(work)(self._state, min_count, merges)]


@kernel
def _learn(state: _State, min_count: int, merges: Ints) -> int:
    learned = visited = 0
    while learned < len(merges) and visited < _PLACES_A_CALL:
        pair = _commonest_pair(state)
        if pair == NONE or state.counts[pair] < min_count:
            break
        merges[learned, 0], merges[learned, 1] = state.pairs[pair, LEFT], state.pairs[pair, RIGHT]
        merges[learned, 2] = state.counts[pair]
        visited += state.pairs[pair, END] - state.pairs[pair, FIRST]
        merges[learned, 3] = _merge(state, pair)
        learned += 1
    return learned


@inline
def _commonest_pair(state: _State) -> int:
    """The top of the heap, once that entry is up to date. No stale entry below can be better than it says."""
    heap = state.heap
    while state.used[QUEUED]:
        pair: int = heap[0, TAG] & 0xFFFFFFFF
        if state.counts[pair] == heap[0, COUNT]:
            return pair
        if state.counts[pair] > 0:
            replace_top(heap, state.used[QUEUED], state.counts[pair], _first_place(state, pair) << 32 | pair)
        else:
            last = state.used[QUEUED] = state.used[QUEUED] - 1
            replace_top(heap, last, heap[last, COUNT], heap[last, TAG])
    return NONE


@inline
def _first_place(state: _State, pair: int) -> int:
    while state.places[state.occurrences[state.pairs[pair, FIRST]], PAIR] != pair:
        state.pairs[pair, FIRST] += 1
    place: int = state.occurrences[state.pairs[pair, FIRST]]
    return place


@inline
def _merge(state: _State, pair: int) -> int:
    """Replace the pair with a new token wherever it stands, from left to right. Gives the tokens saved."""
    places, pairs = state.places, state.pairs
    token, first_new = state.used[TOKENS], state.used[PAIRS]
    state.used[TOKENS] += 1
    state.widths[token] = state.widths[pairs[pair, LEFT]] + state.widths[pairs[pair, RIGHT]]
    saved = gains = 0
    for index in range(pairs[pair, FIRST], pairs[pair, END]):
        prefetch(places, 4 * state.occurrences[index + _LOOK_AHEAD])
        left = state.occurrences[index]
        if places[left, PAIR] != pair:
            continue
        weight = state.weights[places[left, WORD]]
        before, right = places[left, BEFORE], places[left, AFTER]
        after = places[right, AFTER]
        if before != NONE:
            lost = places[before, PAIR]
            state.counts[lost] -= weight
            gains = _gain(state, gains, before, _new_pair(state, first_new, pairs[lost, LEFT], token), weight)
        if after != NONE:
            lost = places[right, PAIR]
            state.counts[lost] -= weight
            gains = _gain(state, gains, left, _new_pair(state, first_new, token, pairs[lost, RIGHT]), weight)
            places[after, BEFORE] = left
        else:
            places[left, PAIR] = NONE
        places[left, AFTER], places[right, PAIR] = after, NONE
        saved += weight
    state.counts[pair] = 0
    _list_pairs(state, first_new, gains)
    return saved


@inline
def _new_pair(state: _State, first_new: int, left: int, right: int) -> int:
    """The number of a pair that holds the newest token. Its other symbol finds it, with no hashing."""
    other, side = (left, LEFT) if right >= left else (right, RIGHT)
    if state.newest[other, side] < first_new:
        state.newest[other, side] = _add_pair(state, left, right)
    pair: int = state.newest[other, side]
    return pair


@inline
def _add_pair(state: _State, left: int, right: int) -> int:
    pair: int = state.used[PAIRS]
    state.used[PAIRS] += 1
    state.pairs[pair, LEFT], state.pairs[pair, RIGHT] = left, right
    state.counts[pair] = state.pairs[pair, END] = 0
    return pair


@inline
def _gain(state: _State, gains: int, place: int, pair: int, weight: int) -> int:
    state.places[place, PAIR] = pair
    state.counts[pair] += weight
    state.pairs[pair, END] += 1  # until the pair is listed, this is the length of its list
    state.gained[gains, 0], state.gained[gains, 1] = place, pair
    return gains + 1


@inline
def _list_pairs(state: _State, first_new: int, gains: int) -> None:
    """Sort the gained places into a list for each new pair, and queue the pairs."""
    pairs, used = state.pairs, state.used
    for pair in range(first_new, used[PAIRS]):
        length = pairs[pair, END]
        pairs[pair, FIRST] = pairs[pair, END] = used[LISTED]
        used[LISTED] += length
    for gain in range(gains):
        pair = state.gained[gain, 1]
        state.occurrences[pairs[pair, END]] = state.gained[gain, 0]
        pairs[pair, END] += 1
    for pair in range(first_new, used[PAIRS]):
        width = state.widths[pairs[pair, LEFT]] + state.widths[pairs[pair, RIGHT]]
        if state.counts[pair] > 0 and width <= MAX_TOKEN_BYTES:
            rise(state.heap, used[QUEUED], state.counts[pair], _first_place(state, pair) << 32 | pair)
            used[QUEUED] += 1


@kernel
def _add_words(state: _State, words: Rows, first: int, end: int, numbers: Ints, gains: int) -> int:
    places, symbols = state.places, words.items
    for word in range(first, end):
        start, last = words.bounds[word], words.bounds[word + 1] - 1
        for place in range(start, last + 1):
            places[place, BEFORE], places[place, AFTER], places[place, WORD] = place - 1, place + 1, word
            if place < last:
                left, right = symbols[place], symbols[place + 1]
                slot = find_slot(numbers, left, right)
                if numbers[slot, NUMBER] == ABSENT:
                    put_pair(numbers, slot, left, right, _add_pair(state, left, right))
                gains = _gain(state, gains, place, numbers[slot, NUMBER], state.weights[word])
        places[start, BEFORE] = places[last, AFTER] = places[last, PAIR] = NONE
    return gains


@kernel
def _list_first_pairs(state: _State, gains: int) -> None:
    _list_pairs(state, 0, gains)
