"""Numbering distinct words, so that each is counted in one place and encoded only once.

Sixty megabytes of English hold thirteen million words, but only 400,000 different ones.
"""

from typing import NamedTuple, TypeVar

import numpy as np

from nlpcli.core.arrays import Array, Ints
from nlpcli.core.kernels import inline, kernel
from nlpcli.core.kernels.byte_primitives import packed
from nlpcli.tokenizers.bpe.rows import GrowingRows, Rows, copy_items, with_room

Whole = TypeVar("Whole", int, Ints)

EMPTY = -1
_KEY_BYTES = 15  # the sixteenth holds the length


class _Table(NamedTuple):
    slots: Ints  # a word's number, at its hash or in the first free slot after
    keys: Ints  # (words, 2): each word's first bytes and length. EMPTY reads the last row, which is unused
    words: Rows


class Lexicon:
    """Given `to be or not to be`, `number` gives 0 1 2 3 0 1, and `words` is then `to be or not`."""

    def __init__(self) -> None:
        self._words = GrowingRows(np.uint8)
        self._slots = np.full(16, EMPTY, np.int32)
        self._keys = np.zeros((1, 2), np.int64)
        self._missed = np.zeros(0, np.int32)

    @property
    def size(self) -> int:
        return self._words.size

    @property
    def words(self) -> Rows:
        return self._words.rows

    @property
    def memory(self) -> int:
        """About how many bytes these words take up, with whatever is kept for each."""
        return 60 * self.size + 5 * self._words.item_count

    def number(self, words: Rows) -> Ints:
        """Each word's number. No word may be empty."""
        numbers = np.empty(words.size, np.int32)
        self._missed = with_room(self._missed, 0, words.size)
        misses = _guess.sized(words.size * 3)(self._table(), words, numbers, self._missed)
        if misses:
            self._reserve(misses, len(words.flat))
            search = _search.sized(misses * 6 + len(words.flat) / 8)
            self._words.size = search(self._table(), self.size, words, self._missed[:misses], numbers)
        return numbers

    def _table(self) -> _Table:
        return _Table(self._slots, self._keys, self._words.storage)

    def _reserve(self, words: int, characters: int) -> None:
        most = self.size + words
        self._words.reserve(words, characters)
        self._keys = with_room(self._keys, self.size, most + 1)
        if len(self._slots) < 2 * most:
            self._slots = np.full(4 << most.bit_length(), EMPTY, np.int32)
            _refill.sized(self.size * 4)(self._table(), self.size)


@inline
def scramble(number: Whole) -> Whole:
    """A hash of 32 bits: multiplying carries each bit upward, so the top half depends on all of them."""
    code: Whole = (number * 0x2545F4914F6CDD1D >> 32) & 0xFFFFFFFF
    return code


@inline
def _key(text: Array, start: int, length: int) -> tuple[int, int]:
    high = packed(text, start + 8, min(length, _KEY_BYTES) - 8) | min(length, _KEY_BYTES + 1) << 56
    return packed(text, start, length), high


@inline
def _hash_key(low: int, high: int) -> int:
    return scramble((low ^ low >> 29) + high * 0x5851F42D4C957F2D + (high >> 35))


@inline
def _hash_word(text: Array, start: int, length: int) -> int:
    low, high = _key(text, start, length)
    code = _hash_key(low, high)
    for offset in range(_KEY_BYTES, length, 8):
        code = _hash_key(packed(text, start + offset, length - offset), code)
    return code


@kernel
def _guess(table: _Table, words: Rows, numbers: Ints, missed: Ints) -> int:
    """Most words are short, known, and in the slot that they hash to. List those that are not.

    With no branch to wait for, the processor fetches many words' slots from memory at once.
    """
    misses = 0
    for index in range(len(numbers)):
        start = words.bounds[index]
        length = words.bounds[index + 1] - start
        low, high = _key(words.items, start, length)
        number = numbers[index] = table.slots[_hash_key(low, high) & (len(table.slots) - 1)]
        missed[misses] = index
        misses += ((table.keys[number, 0] ^ low) | (table.keys[number, 1] ^ high) | length >> 4) != 0
    return misses


@kernel
def _search(table: _Table, size: int, words: Rows, missed: Ints, numbers: Ints) -> int:
    """Look through the slots for each missed word, and add it if it is new. Gives the new size."""
    last_slot = len(table.slots) - 1
    for index in missed:
        start = words.bounds[index]
        length = words.bounds[index + 1] - start
        slot = _hash_word(words.items, start, length) & last_slot
        while table.slots[slot] != EMPTY and not _is_word(
            table, table.slots[slot], words.items, start, length
        ):
            slot = (slot + 1) & last_slot
        if table.slots[slot] == EMPTY:
            table.slots[slot] = size
            table.keys[size, 0], table.keys[size, 1] = _key(words.items, start, length)
            copy_items(words.items, start, length, table.words.items, table.words.bounds[size])
            table.words.bounds[size + 1] = table.words.bounds[size] + length
            size += 1
        numbers[index] = table.slots[slot]
    return size


@inline
def _is_word(table: _Table, number: int, text: Array, start: int, length: int) -> bool:
    low, high = _key(text, start, length)
    is_same = bool(table.keys[number, 0] == low and table.keys[number, 1] == high)
    if is_same and length > _KEY_BYTES:
        known = table.words.bounds[number]
        is_same = table.words.bounds[number + 1] - known == length
        for offset in range(_KEY_BYTES, length if is_same else 0, 8):
            left = length - offset
            is_same &= packed(table.words.items, known + offset, left) == packed(text, start + offset, left)
    return is_same


@kernel
def _refill(table: _Table, size: int) -> None:
    last_slot = len(table.slots) - 1
    for number in range(size):
        start = table.words.bounds[number]
        slot = _hash_word(table.words.items, start, table.words.bounds[number + 1] - start) & last_slot
        while table.slots[slot] != EMPTY:
            slot = (slot + 1) & last_slot
        table.slots[slot] = number
