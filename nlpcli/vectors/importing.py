"""Reading word2vec's text and binary formats, and GloVe's, which is the text without its first line.

Words are kept byte for byte, so these files are not decoded and normalized as prose is.
"""

import codecs
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nlpcli.core.arrays import Floats
from nlpcli.core.errors import NlpcliError
from nlpcli.core.limits import MAX_LINE_CHARACTERS
from nlpcli.core.notices import notify
from nlpcli.core.wording import counted
from nlpcli.files.sources import Source
from nlpcli.vectors.space import Vectors

_LINES_AT_ONCE = 2000
_LARGEST = 1e15  # squares of anything larger could overflow float32
_EXPECTED = "expected word vectors: nlpcli's own, word2vec's text, its binary named .bin, or GloVe's"


def read_text(source: Source) -> Vectors:
    lines = _filled_lines(source)
    if (first := next(lines, None)) is None:
        raise NlpcliError(f"{source.name}: is empty; {_EXPECTED}")
    if header := _header(first[1]):
        promised, dim = header
    else:
        promised, dim = None, _numbers_at_end(first[1].split()[1:])
        lines = chain([first], lines)
    if dim == 0:
        raise NlpcliError(f"{source.name}, line {first[0]}: not a word and its numbers; {_EXPECTED}")
    numbers: list[int] = []
    keys: list[bytes] = []
    blocks = [np.zeros((0, dim), np.float32)]
    while batch := list(islice(lines, _LINES_AT_ONCE)):
        batch_keys, rows = _regular_rows(batch, dim) or _irregular_rows(batch, dim, source.name)
        numbers += [number for number, _ in batch]
        keys += batch_keys
        blocks.append(rows)
    if promised not in (None, len(keys)):
        raise NlpcliError(
            f"{source.name}, line {first[0]}: promises {promised:,} words, but {len(keys):,} follow; "
            "copy the file again, or correct that line"
        )
    return _checked(source.name, keys, np.concatenate(blocks), lambda row: f"line {numbers[row]}")


def read_binary(source: Source) -> Vectors:
    is_plain_file = source.path and source.size
    data = (
        np.fromfile(str(source.path), np.uint8)
        if is_plain_file
        else np.frombuffer(b"".join(source.blocks()), np.uint8)
    )
    first_line = data[:64].tobytes().partition(b"\n")[0]
    count, dim = _header(first_line) or (0, 0)
    if not 0 < dim < 1 << 28:
        raise NlpcliError(
            f"{source.name}: not word2vec's binary format, which opens with two numbers; "
            "from fastText, use the .vec file"
        )
    # A record is a word, a space and a vector. The pattern's other branch takes whatever is left over.
    records = data[len(first_line) + 1 :]
    heads = list(filter(None, re.findall(rb"(?s)([^ ]*+ ).{%d}|.+" % (4 * dim), records.data)))[:count]
    if len(heads) < count:
        raise NlpcliError(
            f"{source.name}: is cut short in word {len(heads) + 1:,} of {count:,}; copy it again"
        )
    if not heads:
        raise NlpcliError(f"{source.name}: holds no words; {_EXPECTED}")
    ends = np.cumsum(np.fromiter(map(len, heads), np.int64, count) + 4 * dim)
    if records[ends[-1] :].tobytes().strip():
        raise NlpcliError(f"{source.name}: goes on after its {count:,} words; if it is text, name it .txt")
    matrix = sliding_window_view(records, 4 * dim)[ends - 4 * dim].view("<f4")
    keys = [head.strip(b"\n ") for head in heads]  # some writers end each vector with a line feed
    return _checked(source.name, keys, matrix, lambda row: f"word {row + 1}")


def _filled_lines(source: Source) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, with their numbers."""
    number, rest = 0, b""
    for block in chain(source.blocks(), [b"\n\n"]):
        *lines, rest = (rest + block).splitlines(keepends=True)
        for line in lines:
            number += 1
            if line := (line.removeprefix(codecs.BOM_UTF8) if number == 1 else line).strip():
                yield number, line
        if len(rest) > MAX_LINE_CHARACTERS:
            raise NlpcliError(f"{source.name}, line {number + 1}: is far too long; {_EXPECTED}")


def _header(line: bytes) -> tuple[int, int] | None:
    fields = line.split()
    is_header = len(fields) == 2 and all(field.isdigit() and len(field) < 12 for field in fields)
    return (int(fields[0]), int(fields[1])) if is_header else None


def _regular_rows(batch: list[tuple[int, bytes]], dim: int) -> tuple[list[bytes], Floats] | None:
    """The quick way, which works unless a word has a space in it or a line is wrong."""
    with suppress(ValueError):
        keys, numbers = zip(*[line.split(None, 1) for _, line in batch], strict=True)
        rows = np.loadtxt(numbers, np.float32, comments=None, ndmin=2)
        if rows.shape == (len(batch), dim):
            return list(keys), rows
    return None


def _irregular_rows(batch: list[tuple[int, bytes]], dim: int, name: str) -> tuple[list[bytes], Floats]:
    """The last `dim` fields are the vector, and all before them is the word."""
    keys, rows = [], []
    for number, line in batch:
        if (found := _numbers_at_end(line.split()[1:])) != dim:
            raise NlpcliError(
                f"{name}, line {number}: ends in {counted(found, 'number')}, but the vectors have {dim}; "
                + ("mend or remove that line" if found else _EXPECTED)
            )
        key, *fields = line.rsplit(None, dim)
        keys.append(key)
        rows.append(list(map(float, fields)))
    with np.errstate(over="ignore"):  # reported later, with its line
        return keys, np.array(rows, np.float32)


def _numbers_at_end(fields: list[bytes]) -> int:
    for found, field in enumerate(reversed(fields)):
        try:
            float(field)
        except ValueError:
            return found
    return len(fields)


def _checked(name: str, keys: list[bytes], matrix: Floats, place: Callable[[int], str]) -> Vectors:
    if not keys:
        raise NlpcliError(f"{name}: holds no words; {_EXPECTED}")
    if not -_LARGEST < matrix.min() <= matrix.max() < _LARGEST:
        row = int(np.argmin((np.abs(matrix) < _LARGEST).all(axis=1)))
        raise NlpcliError(
            f"{name}, {place(row)}: has a number that is not finite, or is huge; mend or remove it"
        )
    try:
        words = list(map(bytes.decode, keys))
    except UnicodeDecodeError as error:
        raise NlpcliError(
            f"{name}, {place(keys.index(error.object))}: the word is not UTF-8; save the file as UTF-8"
        ) from error
    if len(set(words)) < len(words):
        first_rows: dict[str, int] = {}
        repeats = [row for row, word in enumerate(words) if first_rows.setdefault(word, row) != row]
        notify(
            f'{name}, {place(repeats[0])}: repeats "{words[repeats[0]]}"; '
            f"kept each word's first vector, and left out {counted(len(repeats), 'repeat')}"
        )
        words, matrix = list(first_rows), matrix[list(first_rows.values())]
    return Vectors(words, matrix, name=name)
