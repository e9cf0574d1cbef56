"""Tables of words and their counts, which stand for a text that repeats each word so often."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from nlpcli.core.errors import NlpcliError
from nlpcli.files.sources import Source
from nlpcli.files.text import read_lines

_COUNT = "(?P<count>[0-9]{1,18})"
# The first of these that fits a table's first row is asked of all its rows.
_LAYOUTS = {
    re.compile(rf" {{3,}}{_COUNT} (?P<word>.*)"): "a count and then its word, as uniq -c prints them",
    re.compile(rf"\s*(?P<word>\S.*)(?<=\S)[ \t]+{_COUNT}\s*"): "a word and then its count, as in: low 5",
    re.compile(rf'(?P<word>[^\s,;"]+)[,;]{_COUNT}\s*'): "a word and then its count, as in: low,5",
    re.compile(rf"\s*{_COUNT}[ \t]+(?P<word>\S+)\s*"): "a count and then its word, as in: 5 low",
}
_HEADER = re.compile(r"\w+[ \t,;]+(counts?|freq\w*|n)\s*", re.IGNORECASE)
_ROWS_JUDGED = 100


def table_rows(source: Source, encoding: str) -> Iterator[tuple[str, int]]:
    lines = chain.from_iterable("\r".join(batch).split("\r") for batch in read_lines(source, encoding))
    return _rows(lines, source.name)  # old Macs end lines with CR


def rows_if_table(text: str) -> dict[str, int]:
    """If the text starts with several different words, one to a line and each with a number: those."""
    *lines, rest = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"), maxsplit=_ROWS_JUDGED)
    try:
        rows = list(_rows(lines if len(lines) == _ROWS_JUDGED else [*lines, rest], ""))
    except NlpcliError:
        return {}
    is_table = 1 < len(rows) == len(dict(rows)) and all(len(word.split()) <= 1 for word, _ in rows)
    return dict(rows) if is_table else {}


def _rows(lines: Iterable[str], name: str) -> Iterator[tuple[str, int]]:
    layout = None
    for number, line in enumerate(lines, 1):
        if not line.strip() or (layout is None and _HEADER.fullmatch(line)):
            continue
        layout = layout or next((each for each in _LAYOUTS if each.fullmatch(line)), [*_LAYOUTS][1])
        if not (row := layout.fullmatch(line)):
            raise NlpcliError(f"{name}, line {number}: should be {_LAYOUTS[layout]}")
        yield row["word"], int(row["count"])
