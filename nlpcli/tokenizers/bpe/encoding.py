"""What `bpe encode` does: a stream in, and out come lines of tokens, or one array of ids."""

import functools
import os
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TypeVar

import numpy as np

from nlpcli.core.arrays import Ints, id_type
from nlpcli.core.errors import NlpcliError
from nlpcli.core.events import Events, Finished, Progress
from nlpcli.core.wording import byte_size, counted
from nlpcli.files.atomic import is_device, replacing
from nlpcli.files.sources import Source
from nlpcli.files.text import DEFAULT_ENCODING
from nlpcli.tokenizers.bpe.encoder import Encoder
from nlpcli.tokenizers.bpe.spaced import LabelTable, continued
from nlpcli.tokenizers.bpe.stripes import total_size, word_stripes
from nlpcli.tokenizers.bpe.tokenizer import BytePairTokenizer
from nlpcli.tokenizers.bpe.workers import in_order, naming_lines, thread_count

Result = TypeVar("Result")

_FEW_IDS = 2000  # so few are labelled sooner one by one than the whole vocabulary is
_LONGEST_RECORD = 1 << 21  # tokens
_FLUSH_BYTES = 1 << 23


@dataclass
class Encoding:
    """A tokenizer and the input to encode. Each method is one form of output."""

    tokenizer: BytePairTokenizer
    sources: list[Source]
    special: bool = False  # whether special tokens in the text are recognised
    encoding: str = DEFAULT_ENCODING
    threads: int | None = None
    _encoders: dict[bool, Encoder] = field(default_factory=dict)  # by `by_line`

    def lines(self, as_ids: bool) -> Iterator[bytes]:
        """A line of labels or ids for each line. Only the very last may lack its LF."""
        table, building = functools.cache(lambda: self._table(np.arange(size), as_ids)), threading.Lock()
        size, line_end = self.tokenizer.size, self.tokenizer.merger.line_end

        def write(ids: Ints, _: bytes) -> bytes:
            if len(ids) <= _FEW_IDS or ids.max() >= size:
                self.tokenizer.checked(ids)  # while a missing byte's line can still be told
                distinct, places = np.unique(ids, return_inverse=True)
                return self._table(distinct, as_ids).write(places, ids == line_end)
            with building:
                whole_table = table()
            return whole_table.write(ids, ids == line_end)

        last = b"\n"
        for source in self.sources:
            if not last.endswith(b"\n"):
                yield (last := b"\n")
            for last in continued(self._encoded(source, write, by_line=True)):
                yield last

    def counts(self) -> Iterator[list[int]]:
        """How many tokens each line has, in batches."""
        line_end = self.tokenizer.merger.line_end
        for source in self.sources:
            unfinished = 0
            for ids in self._encoded(source, lambda ids, _: self.tokenizer.checked(ids), by_line=True):
                edges = np.concatenate([[-1 - unfinished], np.flatnonzero(ids == line_end), [len(ids)]])
                *whole, unfinished = (np.diff(edges) - 1).tolist()
                yield whole
            if unfinished:
                yield [unfinished]

    def records(self) -> Iterator[list[dict[str, object]]]:
        """Each line's tokens and ids, in batches."""
        tokenizer = self.tokenizer

        def labelled(ids: Ints, _: bytes) -> tuple[list[str], list[int], list[int]]:
            ends = np.flatnonzero(ids == tokenizer.merger.line_end)
            return tokenizer.labels(ids), tokenizer.checked(ids).tolist(), ends.tolist()

        for source in self.sources:
            labels: list[str] = []
            ids: list[int] = []
            for more_labels, more_ids, ends in self._encoded(source, labelled, by_line=True):
                ends = [len(ids) + end for end in ends]
                labels += more_labels
                ids += more_ids
                starts = [0, *(end + 1 for end in ends)]
                yield [{"tokens": labels[line], "ids": ids[line]} for line in map(slice, starts, ends)]
                del labels[: starts[-1]], ids[: starts[-1]]
                if len(ids) > _LONGEST_RECORD:
                    raise NlpcliError(
                        f"{source.name}: --json takes lines of up to {_LONGEST_RECORD:,} tokens; use --ids"
                    )
            if ids:
                yield [{"tokens": labels, "ids": ids}]

    def save(self, path: Path) -> Events:
        """The whole stream's ids, line ends included, as one .npy array."""
        if is_device(path):
            raise NlpcliError(f"{path}: is not a file; to send ids down a pipe, use --ids")
        header = {"descr": id_type(self.tokenizer.size).str, "fortran_order": False}
        total, done, count, flushed = total_size(self.sources), 0, 0, 0

        def narrowed(ids: Ints, stripe: bytes) -> tuple[Ints, int]:
            return self.tokenizer.checked(ids), len(stripe)

        with replacing(path) as file:
            # The header leaves room for any length, so it can be written again once that is known.
            np.lib.format.write_array_header_1_0(file, header | {"shape": (0,)})
            for ids, length in chain.from_iterable(
                self._encoded(each, narrowed, False) for each in self.sources
            ):
                file.write(ids.data)
                flushed = _start_flushing(file, flushed)
                done, count = done + length, count + len(ids)
                yield Progress("encoding", done, total, "bytes")
            file.seek(0)
            np.lib.format.write_array_header_1_0(file, header | {"shape": (count,)})
        summary = f"{counted(count, 'token')} from {byte_size(done)}; saved {path}"
        yield Finished(summary, str(path), {"tokens": count, "bytes": done})

    def _table(self, ids: Ints, as_ids: bool) -> LabelTable:
        labels = (
            list(map(str, self.tokenizer.checked(ids).tolist())) if as_ids else self.tokenizer.labels(ids)
        )
        for place in np.flatnonzero(ids == self.tokenizer.merger.line_end):
            labels[place] = "\n"
        return LabelTable(labels)

    def _encoded(
        self, source: Source, finish: Callable[[Ints, bytes], Result], by_line: bool
    ) -> Iterator[Result]:
        """`finish(ids, stripe)` for each stripe. The encoder carries what it knows from file to file."""
        threads, merger = thread_count(self.threads), self.tokenizer.merger
        if by_line not in self._encoders:
            self._encoders[by_line] = Encoder(merger, special=self.special, by_line=by_line)
        encoder = self._encoders[by_line]

        def work(stripe: bytes) -> Result:
            return finish(encoder.encode(stripe), stripe)

        stripes = word_stripes(source, encoder.splitter, self.encoding)
        if merger.spells_everything:  # then nothing can go wrong, and lines need no counting
            return in_order(work, stripes, threads)
        return naming_lines(work, stripes, threads, source.name)


def _start_flushing(file: BinaryIO, flushed: int) -> int:
    """Have the disk write while we work, so that little is left to wait for at the end."""
    if file.tell() - flushed < _FLUSH_BYTES or not hasattr(os, "posix_fadvise"):
        return flushed
    os.posix_fadvise(file.fileno(), flushed, 0, os.POSIX_FADV_DONTNEED)
    return file.tell()
