"""Cutting text into words by a tokenizer's rules, in the fastest way that gives the same words."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator

from nlpcli.tokenizers.bpe.rows import Rows, byte_rows
from nlpcli.tokenizers.bpe.rules import EACH_DIGIT, END_OF_WORD, GPT2, PATTERNS, Added, Rules, compiled
from nlpcli.tokenizers.bpe.scanner import Scanner, fields
from nlpcli.tokenizers.bpe.spans import SpanMemory

_WORTH_SCANNING = 4000  # bytes; for fewer, the regular expression is done before the scanner has started


class WordSplitter:
    """Cuts text into words by a tokenizer's rules. With `by_line`, each line is a text of its own."""

    def __init__(self, rules: Rules, added: Iterable[Added] = (), by_line: bool = False) -> None:
        self.rules, self.by_line = rules, by_line
        self.added = {token.text.encode(): token for token in added if not (by_line and "\n" in token.text)}
        longest_first = sorted(self.added, key=len, reverse=True)
        self._added_pattern = re.compile(b"|".join(map(re.escape, longest_first)))
        self._quick_words = self._quick_way()
        self.is_plain = self._quick_words is not None and not self.added

    def words(self, data: bytes) -> Rows:
        """The words, valid until the next call."""
        if self.rules.scheme == "words":
            return fields(_with_word_ends(data))
        if self._quick_words and len(data) >= _WORTH_SCANNING:
            return self._quick_words(_in_nfc(data) if self.rules.nfc else data)
        return byte_rows(self.word_list(data))

    def word_list(self, data: bytes) -> list[bytes]:
        """The same words, by the definition alone."""
        if self.rules.scheme == "words":
            return re.findall(b"\n|[^ ]+ ", _with_word_ends(data))
        lines = data.split(b"\n") if self.by_line else [data]
        return [word for line in lines for word in (*self._around_added(line), b"\n")][:-1]

    def _quick_way(self) -> Callable[[bytes], Rows] | None:
        rules, added = self.rules, self.added.values()
        if rules.prefix_space or any(token.lstrip or token.rstrip or rules.nfc for token in added):
            return None
        if rules.patterns in ([GPT2], [EACH_DIGIT, GPT2]):
            scanner = Scanner(digits_apart=len(rules.patterns) == 2, lines_apart=self.by_line)
            return lambda data: scanner.words(data, [match.span() for match in self._find_added(data)])
        is_well_known = len(rules.patterns) == 1 and rules.patterns[0] in PATTERNS.values()
        if is_well_known and not any(" " in token.text for token in added):
            return SpanMemory(self.word_list).words
        return None

    def _find_added(self, data: bytes) -> Iterable[re.Match[bytes]]:
        return self._added_pattern.finditer(data) if self.added else ()

    def _around_added(self, data: bytes) -> Iterator[bytes]:
        start, previous = 0, None
        for match in self._find_added(data):
            yield from self._split(data[start : match.start()], previous, self.added[match[0]])
            yield match[0]
            start, previous = match.end(), self.added[match[0]]
        yield from self._split(data[start:], previous, None)

    def _split(self, data: bytes, previous: Added | None, following: Added | None) -> list[bytes]:
        text = (_in_nfc(data) if self.rules.nfc else data).decode("utf-8", "surrogateescape")
        if previous and previous.rstrip:
            text = compiled(r"\A\s+").sub("", text)
        if following and following.lstrip:
            text = compiled(r"(?r)\s+\Z").sub("", text, count=1)
        if self.rules.prefix_space and text and text[0] != " ":
            text = " " + text
        pieces = [text] if text else []
        for source in self.rules.patterns:
            pieces = [part for piece in pieces for part in _isolate(source, piece)]
        return [piece.encode("utf-8", "surrogateescape") for piece in pieces]


def _isolate(source: str, text: str) -> list[str]:
    """The matches and whatever lies between them, so that no text is lost."""
    pattern = compiled(source)
    if not pattern.groups and sum(map(len, matches := pattern.findall(text))) == len(text) and all(matches):
        return matches
    edges = sorted({0, len(text), *(edge for match in pattern.finditer(text) for edge in match.span())})
    return list(map(text.__getitem__, map(slice, edges, edges[1:])))


def _in_nfc(data: bytes) -> bytes:
    return unicodedata.normalize("NFC", data.decode("utf-8", "surrogateescape")).encode(
        "utf-8", "surrogateescape"
    )


def _with_word_ends(data: bytes) -> bytes:
    """`a  b\\n` becomes `a b \\n`: each word is followed by exactly one end-of-word symbol."""
    lines = data.decode("utf-8", "replace").split("\n")
    return "\n".join([END_OF_WORD.join([*line.split(), ""]) for line in lines]).encode()


def spaces_between_words(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The way back: an end of word is a space, except at the end of a line or of the text."""
    held = b""
    for piece in pieces:
        text = (held + piece).replace(b" \n", b"\n")
        held = b" " if text.endswith(b" ") else b""
        yield text.removesuffix(held)
