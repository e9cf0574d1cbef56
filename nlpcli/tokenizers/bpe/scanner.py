r"""GPT-2's way of cutting text into words, a hundred times as fast as its regular expression:

    's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+

Apart from those contractions, whether a word starts at a byte depends only on the kinds of that byte and
its two neighbours. So the loops here have no branches, and the processor takes 64 bytes at a time.

    text    I ' l l _ _ p a y _ 4 0 !        (_ is a space)
    kinds   L O L L S S L L L S N N O
    starts  ^ ^     ^ ^       ^     ^
"""

import functools
from collections.abc import Iterable

import numpy as np

from nlpcli.core.arrays import Array, Ints
from nlpcli.core.kernels import inline, kernel
from nlpcli.core.kernels.byte_primitives import (
    SCAN_BYTES,
    bits_at_least,
    count_bits,
    lowest_bit,
    packed,
    unsigned,
)
from nlpcli.tokenizers.bpe.rows import SLACK, Rows, with_room, with_slack
from nlpcli.tokenizers.splitting import pattern

OTHER, LETTER, NUMBER, SPACE = 0, 1, 2, 3
# A stretch that is a word by decree, such as a special token. To its neighbours, the text ends there.
APART, APART_REST = 4, 5

STARTS, SECOND_LOOK = 1, 2  # marks

_BLANK, _APOSTROPHE, _LINE_FEED = b" '\n"
_D, _E, _L, _M, _R, _S, _T, _V = b"delmrstv"
_CONTINUATION, _FIRST_LEAD = 0x80, 0xC2  # UTF-8: the bytes that carry on a character, and that start one
_FIRST_PLANE_END = 0x10000  # characters beyond take four bytes
_LAST_PLANE_END = 0x40000  # no letter, number or space lies beyond


class Scanner:
    """Cuts one text after another into words. The words are valid until the next call."""

    def __init__(self, *, digits_apart: bool, lines_apart: bool) -> None:
        self._digit_kind = APART if digits_apart else NUMBER
        self._line_feed_kind = APART if lines_apart else SPACE
        self._kinds = self._marks = np.zeros(0, np.uint8)
        self._places = np.zeros(0, np.int64)

    def words(self, data: bytes, apart: Iterable[tuple[int, int]] = ()) -> Rows:
        text, length = with_slack(np.frombuffer(data, np.uint8)), len(data)
        kinds = self._kinds = with_room(self._kinds, 0, length + SLACK)
        marks = self._marks = with_room(self._marks, 0, length + SLACK)
        places = self._places = with_room(self._places, 0, length + SLACK)

        _classify_ascii.sized(length / 2)(text, length, self._digit_kind, self._line_feed_kind, kinds)
        if leads := find_at_least(text, length, _FIRST_LEAD, places):
            table = _code_point_kinds(
                self._digit_kind, _LAST_PLANE_END if text.max() >= 0xF0 else _FIRST_PLANE_END
            )
            _classify_others.sized(leads * 2)(text, places[:leads], table, kinds)
        for start, end in [*apart, (length, length + 3)]:
            kinds[start], kinds[start + 1 : end] = APART, APART_REST
        _mark_starts.sized(length / 2)(text, length, kinds, marks)
        doubts = find_at_least(marks, length, SECOND_LOOK, places)
        _look_again.sized(doubts)(text, places[:doubts], kinds, marks)
        count = find_at_least(marks, length, STARTS, places)
        places[count] = length
        return Rows(text, places[: count + 1])


def fields(data: bytes) -> Rows:
    """The plainest split of all: a word ends after each space or LF, or with the text."""
    text = with_slack(np.frombuffer(data, np.uint8))
    ends = ((text == _BLANK) | (text == _LINE_FEED)).view(np.uint8)
    ends[len(data) - 1] = 1
    bounds = np.empty(np.count_nonzero(ends) + SLACK, np.int64)
    count = find_at_least(ends, len(data), 1, bounds[1:])
    bounds[0] = -1
    bounds[: count + 1] += 1
    return Rows(text, bounds[: count + 1])


def find_at_least(array: Array, length: int, least: int, places: Ints) -> int:
    """Fill `places` with where `array[:length] >= least`, and count them."""
    array[length : length + SCAN_BYTES] = 0
    return _find_at_least.sized(length / 4)(array, length, least, places)


@functools.cache
def _code_point_kinds(digit_kind: int, end: int) -> Array:
    characters = np.arange(end, dtype="<u4").tobytes().decode("utf-32-le", "replace")
    kinds = np.zeros(end, np.uint8)
    for kind, members in [(LETTER, r"\p{L}+"), (digit_kind, r"\p{N}+"), (SPACE, r"\s+")]:
        for run in pattern(members).finditer(characters):
            kinds[run.start() : run.end()] = kind
    return kinds


@kernel
def _classify_ascii(text: Array, length: int, digit_kind: int, line_feed_kind: int, kinds: Array) -> None:
    for at in range(length):
        byte = text[at]
        is_letter = _is_between(byte, 0x41, 0x5A) | _is_between(byte, 0x61, 0x7A)
        is_space = _is_between(byte, 0x09, 0x0D) | (byte == _BLANK)
        kinds[at] = SPACE if is_space else LETTER if is_letter else OTHER
        if _is_between(byte, 0x30, 0x39):
            kinds[at] = digit_kind
        if byte == _LINE_FEED:
            kinds[at] = line_feed_kind


@inline
def _is_between(byte: int, lowest: int, highest: int) -> bool:
    return (lowest <= byte) & (byte <= highest)


@kernel
def _classify_others(text: Array, leads: Ints, code_point_kinds: Array, kinds: Array) -> None:
    """Give each byte of a longer character its kind. Bytes that are not valid UTF-8 stay OTHER."""
    for at in leads:
        four = packed(text, at, 4)
        width = 2 + int(four & 0xFF >= 0xE0) + int(four & 0xFF >= 0xF0)
        payload = (
            (four & 0xFF >> width) << 18 | (four & 0x3F00) << 4 | (four >> 10) & 0xFC0 | (four >> 24) & 0x3F
        )
        code = payload >> 6 * (4 - width)
        is_continued = (four ^ 0x80808000) & 0xC0C0C000 & ((1 << 8 * width) - 1) == 0
        is_shortest_form = (width == 2) | (code >> (5 * width - 4) > 0)
        if is_continued & is_shortest_form & (code < len(code_point_kinds)):
            kind = kinds[unsigned(at)] = code_point_kinds[unsigned(code)]
            for offset in range(1, width):
                kinds[unsigned(at + offset)] = APART_REST if kind == APART else kind


@inline
def _mark(byte: int, kind: int, is_new_run: bool, next_kind: int) -> int:
    is_last_space = (kind == SPACE) & (
        next_kind < SPACE
    )  # it leaves its run, to join the next word if it can
    starts = (is_new_run | is_last_space | (kind == APART)) & (kind != APART_REST)
    is_doubtful = (byte == _APOSTROPHE) | (is_last_space & (byte >= _CONTINUATION))
    return (SECOND_LOOK if is_doubtful else STARTS) if starts else 0


@kernel
def _mark_starts(text: Array, length: int, kinds: Array, marks: Array) -> None:
    marks[0] = _mark(text[0], kinds[0], True, kinds[1])
    for before in range(length - 1):
        at = before + 1
        follows_blank = (text[before] == _BLANK) & (kinds[before] == SPACE)
        is_new_run = (kinds[at] != kinds[before]) & (not follows_blank)
        marks[at] = _mark(text[at], kinds[at], is_new_run, kinds[at + 1])


@kernel
def _look_again(text: Array, doubts: Ints, kinds: Array, marks: Array) -> None:
    for at in doubts:
        if kinds[at] == SPACE:  # a space of several bytes was marked at its last
            marks[at] = 0
            lead = at - 1 if text[at - 1] >= _FIRST_LEAD else at - 2
            marks[lead] = STARTS
        elif kinds[at + 1] == LETTER:
            end = at + _contraction_length(text[at + 1], text[at + 2] if kinds[at + 2] == LETTER else 0)
            if end > at:
                marks[at + 1], marks[end] = 0, STARTS


@inline
def _contraction_length(first: int, second: int) -> int:
    if first in (_S, _T, _M, _D):
        return 2
    return 3 if (first in (_R, _V) and second == _E) or (first == _L and second == _L) else 0


@kernel
def _find_at_least(array: Array, length: int, least: int, places: Ints) -> int:
    count = 0
    for block in range(0, length, SCAN_BYTES):
        bits = bits_at_least(array, block, least)
        at = count
        count += count_bits(bits)
        while at < count:
            for _ in range(16):  # writing a few too many is cheaper than guessing where the loop ends
                places[unsigned(at)] = block + lowest_bit(bits)
                bits &= bits - 1
                at += 1
    return count
