"""What `tokenize` prints: a text's tokens line by line, or how often each occurs."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from nlpcli.core.notices import notify
from nlpcli.files.sources import Source
from nlpcli.files.text import DEFAULT_ENCODING, read_lines, read_text
from nlpcli.tokenizers.base import LINE_END, UNKNOWN
from nlpcli.tokenizers.bpe.labels import labels_of
from nlpcli.tokenizers.bpe.spaced import LabelTable, continued
from nlpcli.tokenizers.indexing import TokenIndex
from nlpcli.tokenizers.rows import byte_rows
from nlpcli.tokenizers.splitting import Splitter
from nlpcli.tokenizers.vocabulary import RESERVED, Vocabulary

_TOKENS_REMEMBERED = 500_000  # then a filter starts afresh, which bounds its memory


@dataclass(frozen=True)
class Listing:
    sources: list[Source]
    splitter: Splitter
    encoding: str = DEFAULT_ENCODING
    is_known: Callable[[str], bool] | None = None  # other tokens become <UNK>
    index: TokenIndex | None = None  # of all the sources, once they have been counted

    def keeping_commonest(self, min_count: int, vocab_size: int | None) -> "Listing":
        held = replace(self, sources=[source.held() for source in self.sources])
        index = held._counted()
        vocabulary = Vocabulary.from_index(index, min_count, vocab_size)
        if vocabulary.size == len(RESERVED) and (counts := replace(held, index=index).counts()):
            notify(f"--min-count {min_count} leaves no token: the highest count is {counts[0][1]:,}")
        return replace(held, is_known=vocabulary.ids.__contains__, index=index)

    def counts(self) -> list[tuple[str, int]]:
        """Commonest first, and of equals the earliest. Line ends are not listed."""
        index = self.index or self._counted()
        counts: Counter[str] = Counter()
        for token, count in zip(self._kept(index.tokens), index.counts.tolist(), strict=True):
            counts[token] += count
        del counts[LINE_END]
        return counts.most_common()

    def token_lists(self) -> Iterator[list[list[str]]]:
        for source in self.sources:
            for lines in read_lines(source, self.encoding):
                yield [self._kept(self.splitter.split(line)) for line in lines]

    def lines(self) -> Iterator[bytes]:
        return continued(self._written(chain.from_iterable(map(self._whole_lines, self.sources))))

    def label(self, token: str) -> str:
        """A word stands as it is. A character may be white space, so it is written as `bpe encode` would."""
        is_plain = self.splitter.unit != "char" or token == LINE_END
        return token if is_plain else labels_of(byte_rows([token.encode()]), "bytes")[0]

    def _written(self, texts: Iterator[str]) -> Iterator[bytes]:
        index, table, line_end = TokenIndex(self.splitter), LabelTable(), -1
        for text in texts:
            if table.size > _TOKENS_REMEMBERED:
                index, table, line_end = TokenIndex(self.splitter), LabelTable(), -1
            numbers = index.add(text)
            new = index.tokens[table.size :]
            line_end = table.size + new.index(LINE_END) if LINE_END in new else line_end
            table.extend(map(self.label, self._kept(new)))
            yield table.write(numbers, np.equal(numbers, line_end))

    def _whole_lines(self, source: Source) -> Iterator[str]:
        text = LINE_END
        for text in read_text(source, self.encoding):
            yield text
        if not text.endswith(LINE_END):
            yield LINE_END

    def _kept(self, tokens: list[str]) -> list[str]:
        if self.is_known is None:
            return tokens
        return [token if token == LINE_END or self.is_known(token) else UNKNOWN for token in tokens]

    def _counted(self) -> TokenIndex:
        index = TokenIndex(self.splitter)
        for source in self.sources:
            for text in read_text(source, self.encoding):
                index.add(text)
        return index
