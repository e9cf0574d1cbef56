"""The database files. An index is sorted, so it is searched by halving; a synset's id is its byte offset.

index.noun   dog n 7 5 @ ~ #m #p %p 7 1 02084071 10114209 ...
data.noun    02084071 05 n 02 dog 0 domestic_dog 0 001 @ 02083346 n 0000 | a member of the genus Canis
"""

import mmap
import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from nlpcli.core.errors import NlpcliError

_PARTS_BY_LETTER = {"n": "noun", "v": "verb", "a": "adj", "s": "adj", "r": "adv"}
_FEW_SEARCHES = 2000


class Pointer(NamedTuple):
    """A relation to another synset. `source` and `target` number single words from 1, or are 0 for all."""

    symbol: str
    part: str
    offset: int
    source: int
    target: int


@dataclass(frozen=True)
class Synset:
    """A set of words that share a meaning."""

    part: str
    offset: int
    words: tuple[str, ...] = field(compare=False)
    gloss: str = field(compare=False)
    pointers: tuple[Pointer, ...] = field(compare=False, repr=False)
    is_satellite: bool = field(compare=False)  # an adjective that has its antonyms through a similar one


class Database:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._files: dict[str, mmap.mmap | bytes] = {}
        self._synsets: dict[tuple[str, int], Synset] = {}
        self._searches: Counter[str] = Counter()
        self._starts: dict[str, dict[bytes, int]] = {}

    def offsets(self, lemma: str, part: str) -> list[int]:
        """The synsets that hold `lemma`, the commonest sense first."""
        try:
            return [
                int(offset) for row in self._rows(f"index.{part}", lemma) for offset in row[-int(row[2]) :]
            ]
        except (ValueError, IndexError) as error:
            raise self._damaged(f"index.{part}") from error

    def irregular_bases(self, word: str, part: str) -> list[str]:
        return [base.replace("_", " ") for row in self._rows(f"{part}.exc", word) for base in row[1:]]

    def lemmas(self, part: str) -> list[str]:
        lines = self._file(f"index.{part}")[:].decode(errors="replace").split("\n")
        return [line.partition(" ")[0].replace("_", " ") for line in lines if line[:1].strip()]

    def synset(self, part: str, offset: int) -> Synset:
        if (part, offset) not in self._synsets:
            try:
                self._synsets[part, offset] = _parse(
                    part, offset, _line_at(self._file(f"data.{part}"), offset)
                )
            except (ValueError, LookupError) as error:
                raise self._damaged(f"data.{part}") from error
        return self._synsets[part, offset]

    def _rows(self, name: str, word: str) -> list[list[str]]:
        """The fields of each line that opens with `word`."""
        data, key = self._file(name), word.replace(" ", "_").encode(errors="replace") + b" "
        at, rows = self._start_of(name, key), []
        while word and (line := _line_at(data, at)).startswith(key):
            rows.append(line.decode(errors="replace").split())
            at += len(line) + 1
        return rows

    def _start_of(self, name: str, key: bytes) -> int:
        """Where the lines that open with `key` would be. Many searches repay making a dictionary."""
        data = self._file(name)
        self._searches[name] += 1
        if self._searches[name] <= _FEW_SEARCHES:
            return bisect_left(
                range(len(data)), key, key=lambda at: _line_at(data, data.rfind(b"\n", 0, at) + 1)
            )
        if name not in self._starts:
            keys = [(found[1], found.start()) for found in re.finditer(rb"([^ \n]* ).*", data)]
            self._starts[name] = dict(reversed(keys))
        return self._starts[name].get(key, len(data))

    def _file(self, name: str) -> mmap.mmap | bytes:
        if name not in self._files:
            with (self.folder / name).open("rb") as file:
                self._files[name] = file.read(1) and mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return self._files[name]

    def _damaged(self, name: str) -> NlpcliError:
        return NlpcliError(
            f"{self.folder / name}: is damaged, or its line ends were changed; install it again"
        )


def _line_at(data: mmap.mmap | bytes, start: int) -> bytes:
    end = data.find(b"\n", start)
    return data[start : end if end >= 0 else len(data)]


def _parse(part: str, offset: int, line: bytes) -> Synset:
    head, _, gloss = line.decode().partition("|")
    stated_offset, _, kind, word_count, *rest = head.split()
    if int(stated_offset) != offset:
        raise ValueError(stated_offset)
    after_words = 2 * int(word_count, 16)
    # An adjective may carry a mark of where it can stand, as in galore(ip).
    words = tuple(word.partition("(")[0].replace("_", " ") for word in rest[:after_words:2])
    pointers = []
    for at in range(after_words + 1, after_words + 1 + 4 * int(rest[after_words]), 4):
        symbol, target, letter, ends = rest[at : at + 4]
        pointers.append(Pointer(symbol, _PARTS_BY_LETTER[letter], int(target), *divmod(int(ends, 16), 256)))
    return Synset(part, offset, words, gloss.strip(), tuple(pointers), kind == "s")
