"""The one pass over a corpus that training needs: its distinct words, and how often each occurs."""

from collections.abc import Generator, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from nlpcli.core.arrays import Ints
from nlpcli.core.errors import NlpcliError
from nlpcli.core.events import Event, Progress
from nlpcli.core.kernels import kernel
from nlpcli.core.kernels.primitives.bits import unsigned
from nlpcli.files.sources import Source
from nlpcli.tokenizers.bpe.count_tables import rows_if_table, table_rows
from nlpcli.tokenizers.bpe.encoder import splitter_for
from nlpcli.tokenizers.bpe.lexicon import Lexicon
from nlpcli.tokenizers.bpe.model import MergeModel
from nlpcli.tokenizers.bpe.rows import Rows, byte_rows, with_room
from nlpcli.tokenizers.bpe.stripes import total_size, word_stripes
from nlpcli.tokenizers.bpe.workers import in_order

MAX_TOTAL = 2**62  # of counts times lengths

_ROWS_AT_ONCE = 1 << 15
_TABLE_START = 1 << 14  # bytes


class WordCounts(NamedTuple):
    words: Rows  # in order of first appearance, which settles ties between pairs
    counts: Ints


class Tally:
    """Counts the words that one thread is given."""

    def __init__(self, model: MergeModel) -> None:
        self.splitter = splitter_for(model, special=True)
        self.lexicon = Lexicon()
        self._counts = np.zeros(0, np.int64)

    def __call__(self, stripe: bytes) -> tuple["Tally", range, int]:
        """Count a stripe, and say which words were new and how many bytes were read."""
        known = self.lexicon.size
        numbers = self._number(self.splitter.words(stripe))
        _count.sized(len(numbers) / 8)(numbers, self._counts)
        return self, range(known, self.lexicon.size), len(stripe)

    def add(self, counted: WordCounts) -> Ints:
        numbers = self._number(counted.words)
        np.add.at(self._counts, numbers, counted.counts)
        return numbers

    def result(self) -> WordCounts:
        return WordCounts(self.lexicon.words, self._counts[: self.lexicon.size])

    def _number(self, words: Rows) -> Ints:
        known = self.lexicon.size
        numbers = self.lexicon.number(words)
        self._counts = with_room(self._counts, known, self.lexicon.size)
        return numbers


def count_words(
    sources: list[Source], model: MergeModel, encoding: str, threads: int, refuse_tables: bool
) -> Generator[Event, None, WordCounts]:
    total = total_size(sources)
    splitter = splitter_for(model, special=True)

    def stripes_of(source: Source) -> Iterator[bytes]:
        stripes = word_stripes(source, splitter, encoding)
        first = list(islice(stripes, 1))
        if first and refuse_tables and rows_if_table(first[0][:_TABLE_START].decode(errors="replace")):
            raise NlpcliError(
                f"{source.name}: looks like a table of words and their counts; "
                "pass --from-counts, or --from-text to learn from it as it stands"
            )
        return chain(first, stripes)

    stripes = chain.from_iterable(map(stripes_of, sources))
    arrivals: list[tuple[Tally, range]] = []
    done = 0
    for tally, new_words, length in in_order(lambda: Tally(model), stripes, threads):
        arrivals.append((tally, new_words))
        done += length
        yield Progress("counting words", done, total, "bytes")
    return _combined(arrivals) if arrivals else Tally(model).result()


def read_counts(sources: Iterable[Source], model: MergeModel, encoding: str) -> WordCounts:
    """A row such as `newest 6` stands for that many copies of its text, split as any text is."""
    tally, total = Tally(model), 0
    for source in sources:
        rows = table_rows(source, encoding)
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            words: list[bytes] = []
            counts: list[int] = []
            for word, count in batch:
                words += tally.splitter.word_list(text := word.encode()) if count else []
                counts += [count] * (len(words) - len(counts))
                total += count * (len(text) + 1) if count else 0
            if total > MAX_TOTAL:
                raise NlpcliError(f"{source.name}: the counts pass the limit of {MAX_TOTAL:.1e} bytes")
            tally.add(WordCounts(byte_rows(words), np.array(counts, np.int64)))
    return tally.result()


def _combined(arrivals: list[tuple[Tally, range]]) -> WordCounts:
    """All threads' counts, with the words in the order in which one thread would have met them."""
    first, *others = dict.fromkeys(tally for tally, _ in arrivals)
    if not others:
        return first.result()
    numbers = {first: np.arange(first.lexicon.size)} | {other: first.add(other.result()) for other in others}
    sightings = np.concatenate([numbers[tally][new.start : new.stop] for tally, new in arrivals])
    earliest = np.full(first.lexicon.size, len(sightings))
    np.minimum.at(earliest, sightings, np.arange(len(sightings)))
    order = sightings[earliest[sightings] == np.arange(len(sightings))]
    words, counts = first.result()
    return WordCounts(words.take(order), counts[order])


@kernel
def _count(numbers: Ints, counts: Ints) -> None:
    for number in numbers:
        counts[unsigned(number)] += 1
