"""Reading a table of counts: a header of contexts, then a row for each word."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from nlpcli.core.errors import NlpcliError
from nlpcli.core.wording import counted
from nlpcli.files.sources import Source
from nlpcli.files.tables.delimited import RowSplitter
from nlpcli.files.text import read_lines
from nlpcli.vectors.counts import Counts
from nlpcli.vectors.sparse import SparseRows

Rows: TypeAlias = list[tuple[int, list[str]]]

_SEPARATORS = "\t|;,"  # in order of preference; failing these, spaces
_MARKDOWN_RULE = re.compile(r"[|: -]*-{3}[|: -]*")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
_LARGEST = 1e15


@dataclass(frozen=True)
class Table:
    corner: str  # what the header has above the words
    words: list[str]
    contexts: list[str]
    counts: Counts


def read_fields(source: Source, encoding: str, comment: str | None = None) -> Rows:
    """The number and fields of each line that has any. The separator is the one that most lines have."""
    every_line = (line for batch in read_lines(source, encoding) for line in batch)
    lines = {
        number: line
        for number, line in enumerate(every_line, 1)
        if line.strip() and not _MARKDOWN_RULE.fullmatch(line) and not (comment and line.startswith(comment))
    }
    separator = next(
        (s for s in _SEPARATORS if 2 * sum(s in line for line in lines.values()) > len(lines)), " "
    )
    if separator in " |":
        split = [
            (n, line.strip().removeprefix("|").split(separator.strip() or None)) for n, line in lines.items()
        ]
    else:
        splitter = RowSplitter(source.name, separator, list(lines.values())[:200])
        split = [(n, splitter.rows([line], n, more_may_come=False)[0][0].cells) for n, line in lines.items()]
    rows = [(number, [field.strip() for field in fields]) for number, fields in split]
    for _, fields in rows:
        while fields and not fields[-1]:
            fields.pop()
    return [row for row in rows if row[1]]


def read_table(source: Source, encoding: str) -> Table:
    lines = read_fields(source, encoding)
    if len(lines) < 2:
        raise NlpcliError(
            f"{source.name}: not a table of counts; expected a header of contexts, then a row a word"
        )
    (header_line, header), *rows = lines
    # The header may or may not have a cell above the words; most rows decide which.
    has_corner = not header[0] or Counter(len(row) for _, row in rows).most_common(1)[0][0] != len(header) + 1
    contexts = header[has_corner:]
    _require_distinct(source.name, [(header_line, context) for context in contexts], "context")
    _require_distinct(source.name, [(number, row[0]) for number, row in rows], "word")
    matrix = np.zeros((len(rows), len(contexts)))
    for row, (number, (_, *fields)) in zip(matrix, rows, strict=True):
        place = f"{source.name}, line {number}"
        if len(fields) != len(contexts):
            raise NlpcliError(
                f"{place}: has {counted(len(fields), 'count')}, but the header in line {header_line} names "
                f"{counted(len(contexts), 'context')}; give each row a word and a count for each context"
            )
        row[:] = [_count(field, place) for field in fields]
    if not matrix.any():
        raise NlpcliError(f"{source.name}: every count is 0, so there is nothing to compare")
    counts = Counts(SparseRows.from_dense(matrix), contexts)
    return Table(header[0] if has_corner else "", [row[0] for _, row in rows], contexts, counts)


def parse_number(field: str) -> float:
    """A number with a decimal point or comma. NaN if it is none, or if its comma might mark thousands."""
    try:
        return math.nan if _AMBIGUOUS.fullmatch(field) else float(field.replace(",", "."))
    except ValueError:
        return math.nan


def _count(field: str, place: str) -> float:
    count = parse_number(field)
    if not (count == 0 or 1 / _LARGEST < count < _LARGEST):
        raise NlpcliError(
            f'{place}: "{field}" is not a count; write a plain number of 0 or more, such as 5648'
        )
    return count


def _require_distinct(name: str, labels: list[tuple[int, str]], what: str) -> None:
    seen = set()
    for number, label in labels:
        if label in seen or not label:
            fault = f'repeats the {what} "{label}"' if label else f"has a {what} with no name"
            raise NlpcliError(f"{name}, line {number}: {fault}; give each a name of its own")
        seen.add(label)
