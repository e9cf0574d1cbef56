"""Splitting a long text quickly: it is cut into short chunks, and each distinct chunk is split only once.

The rules stay in `Splitter`, which is asked where cutting is safe and what tokens a chunk holds.
"""

import string
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nlpcli.core.arrays import Array, Ints
from nlpcli.core.kernels import inline, kernel
from nlpcli.tokenizers.base import LINE_END, UNKNOWN
from nlpcli.tokenizers.splitting import Splitter

CHUNK_END = "\0"  # a token by any rule, so it shows where each chunk's tokens end

_SLOT_BITS = 20
_MOST_CHUNKS = 1 << (_SLOT_BITS - 1)  # then the table is emptied, which bounds its memory
_CHUNKS_AT_ONCE = 1 << 16
_STORE_WORDS = 1 << 22
_SPACE = ord(" ")
_SPACES = np.frombuffer(b" " * 8, np.uint64)[0]
_END_WORD = np.frombuffer(CHUNK_END.encode().ljust(8), np.uint64)[0]
_FIRST_BYTES = np.array([(1 << 8 * length) - 1 for length in range(9)], np.uint64)
_SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)


class ChunkTable:
    """Remembers the token numbers of the chunks that it has met."""

    def __init__(self, splitter: Splitter, number: Callable[[list[str]], Ints]) -> None:
        """`number` gives each token's number, and -1 for `CHUNK_END`."""
        self._fold = splitter.fold
        self._split = replace(splitter, lower=False).split
        self._safe_cuts = _safe_cuts(splitter)
        self._number = number
        self._empty(_STORE_WORDS)

    def numbers(self, text: str) -> Ints:
        """The numbers of the tokens of `text`, which must not hold `CHUNK_END`."""
        encoded = self._fold(text).encode("utf-8", "surrogatepass")
        data = np.frombuffer(encoded + bytes(8), np.uint8)  # so that eight bytes can be read at any place
        cuts = np.empty(len(encoded) + 1, np.int64)
        chunks = _find_cuts(data, len(encoded), self._safe_cuts, cuts)
        numbers = np.empty(len(encoded), np.int32)
        filled = 0
        for first in range(0, chunks, _CHUNKS_AT_ONCE):
            found = self._look_up(data, cuts[first : min(first + _CHUNKS_AT_ONCE, chunks) + 1])
            filled += _expand(found, self._token_starts, self._tokens, numbers[filled:])
        return numbers[:filled]

    def _empty(self, store_words: int) -> None:
        self._slots = np.zeros((1 << _SLOT_BITS, 2), np.uint32)  # a chunk's place in the store; its number
        self._store = np.empty(store_words, "<u8")  # each chunk, then spaces, then `CHUNK_END`
        self._used = np.array([1, 0])  # words of the store (place 0 marks a free slot); chunks
        self._tokens: Ints = np.zeros(0, np.int32)
        self._token_starts: Ints = np.zeros(1, np.int64)

    def _look_up(self, data: Array, cuts: Ints) -> Ints:
        """The chunks' numbers. New chunks are split, all in one call."""
        room = int(cuts[-1] - cuts[0]) // 8 + 2 * len(cuts)
        if self._used[0] + room > len(self._store) or self._used[1] + len(cuts) > _MOST_CHUNKS:
            self._empty(max(_STORE_WORDS, room + 1))
        known_words = self._used[0]
        found = np.empty(len(cuts) - 1, np.uint32)
        _number_chunks(data, cuts, self._slots, self._store, self._used, found)
        unpadded = self._store[known_words : self._used[0]].tobytes().translate(None, b" ")
        new_text = unpadded.decode("utf-8", "surrogatepass").replace(CHUNK_END, f" {CHUNK_END} ")
        numbers = self._number(self._split(new_text))
        ends = np.flatnonzero(numbers < 0)
        starts = len(self._tokens) + ends - np.arange(len(ends))
        self._token_starts = np.concatenate([self._token_starts, starts])
        self._tokens = np.concatenate([self._tokens, numbers[numbers >= 0]])
        return found


def _safe_cuts(splitter: Splitter) -> Array:
    """For each pair of bytes, whether no token can span them. Finer chunks are oftener repeats."""
    is_safe = np.zeros((256, 256), np.uint8)
    is_safe[:, _SPACE] = is_safe[:, ord(LINE_END)] = is_safe[ord(LINE_END), :] = True
    letters = list(string.ascii_letters.encode())
    for mark in set(string.punctuation) - set(UNKNOWN):
        if splitter.split(f"a{mark}a") == ["a", mark, "a"]:
            is_safe[letters, ord(mark)] = is_safe[ord(mark), letters] = True
    return is_safe.ravel()


@kernel
def _find_cuts(data: Array, length: int, safe_cuts: Array, cuts: Ints) -> int:
    """Chunk `k` is `data[cuts[k] : cuts[k + 1]]`. Gives the number of chunks."""
    cuts[0], count = 0, np.uint64(1)
    for at in range(1, length):
        cuts[count] = at  # written every time and kept only at a cut, which saves a branch
        count += safe_cuts[data[at - 1] * 256 + data[at]]
    cuts[count] = length
    return int(count)


@inline
def _eight_bytes(data: Array, at: int, end: int) -> np.uint64:
    """`data[at : at + 8]` as one number, with spaces from `end` on."""
    word = np.uint64(0)
    for byte in range(8):
        word |= np.uint64(data[np.uint64(at) + np.uint64(byte)]) << np.uint64(8 * byte)
    mask = _FIRST_BYTES[np.uint64(min(end - at, 8))]
    return np.uint64(word & mask | _SPACES & ~mask)


@kernel
def _number_chunks(data: Array, cuts: Ints, slots: Ints, store: Ints, used: Ints, found: Ints) -> None:
    """Each chunk is copied to the end of the store, and stays there if the hash table lacks it."""
    free, chunks = used[0], used[1]
    for k in range(len(found)):
        start, end = cuts[k] + (data[cuts[k]] == _SPACE), cuts[k + 1]
        words = (end - start) // 8 + 1
        code = np.uint64(0)
        for word in range(words):
            store[free + word] = _eight_bytes(data, start + 8 * word, end)
            code = (code ^ code >> np.uint64(32) ^ store[free + word]) * _SCRAMBLER
        slot = np.int64(code >> np.uint64(64 - _SLOT_BITS))
        while slots[slot, 0] and not _are_equal(store, slots[slot, 0], free, words):
            slot = (slot + 1) % (1 << _SLOT_BITS)
        if not slots[slot, 0]:
            slots[slot, 0], slots[slot, 1] = free, chunks
            store[free + words] = _END_WORD
            free, chunks = free + words + 1, chunks + 1
        found[k] = slots[slot, 1]
    used[0], used[1] = free, chunks


@inline
def _are_equal(store: Ints, first: int, second: int, words: int) -> bool:
    """Lengths need no comparing: only a chunk's last word ends in a space."""
    word = 0
    while word < words and store[first + word] == store[second + word]:
        word += 1
    return word == words


@kernel
def _expand(chunks: Ints, token_starts: Ints, tokens: Ints, numbers: Ints) -> int:
    filled = 0
    for k in range(len(chunks)):
        at, stop = token_starts[chunks[k]], token_starts[chunks[k] + 1]
        if stop - at == 1:  # nearly always, and much quicker than entering a loop
            numbers[filled] = tokens[at]
        else:
            for offset in range(stop - at):
                numbers[filled + offset] = tokens[at + offset]
        filled += stop - at
    return filled
