"""What happens before any merge: the text is cut into words, which no token may cross."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from nlpcli.core.errors import NlpcliError
from nlpcli.tokenizers.bpe.rows import Rows, byte_rows
from nlpcli.tokenizers.bpe.scanner import Scanner, fields
from nlpcli.tokenizers.splitting import pattern

SCHEMES = ("bytes", "words")
END_OF_WORD = (
    " "  # how the `words` scheme spells </w>: no word holds a space, so nothing else can look like it
)

_CONTRACTIONS = "'s|'t|'re|'ve|'m|'ll|'d"
_LEADER = r"[^\r\n\p{L}\p{N}]?"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_LLAMA3 = rf"(?i:{_CONTRACTIONS})|{_LEADER}\p{{L}}+|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{_SPACES}"

GPT2 = _CONTRACTIONS + r"| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
EACH_DIGIT = r"\p{N}"
PATTERNS = {
    "gpt2": GPT2,
    "cl100k": r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s",
    "o200k": rf"{_LEADER}{_UPPER}*{_LOWER}+(?i:{_CONTRACTIONS})?"
    rf"|{_LEADER}{_UPPER}+{_LOWER}*(?i:{_CONTRACTIONS})?"
    rf"|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_SPACES}",
    "llama3": _LLAMA3,
    "qwen2": _LLAMA3.replace("{1,3}", ""),
}

_SYNTAX = "(?V1-f)"  # sets may nest, and case folds a character at a time, as in the Rust engines
_WORTH_SCANNING = 4000  # bytes; for fewer, the regular expression is done before the scanner has started


@dataclass(frozen=True)
class Added:
    """A token that is cut out of the text whole. A special one is plain text unless asked for."""

    text: str
    id: int
    special: bool = True
    lstrip: bool = False  # it swallows the white space before it
    rstrip: bool = False


@dataclass(frozen=True)
class Rules:
    scheme: str = "bytes"
    patterns: list[str] = field(default_factory=lambda: [GPT2])  # each cuts the pieces that the last one left
    prefix_space: bool = False
    nfc: bool = False
    whole_words: bool = False  # a word that is in the vocabulary is one token, whatever the merges say
    keeps_unknown: bool = (
        False  # the alphabet was never listed, so a character without an id is shown as itself
    )

    def __post_init__(self) -> None:
        if self.scheme not in SCHEMES:
            raise NlpcliError(f"{self.scheme} is not a scheme; choose from {', '.join(SCHEMES)}")
        for source in set(self.patterns) - set(PATTERNS.values()):
            import regex

            try:
                pattern(_SYNTAX + source)
            except (regex.error, RecursionError, OverflowError) as error:
                raise NlpcliError(f"the split pattern {source} is not valid: {error}") from error

    @property
    def pattern_names(self) -> list[str]:
        names = {source: name for name, source in PATTERNS.items()}
        return [names.get(source, source) for source in self.patterns]


def find_pattern(name_or_source: str) -> str:
    if name_or_source not in PATTERNS and re.fullmatch(r"[\w-]*", name_or_source):
        raise NlpcliError(
            f"no split pattern is called {name_or_source}; give {', '.join(PATTERNS)} or a regular expression"
        )
    return PATTERNS.get(name_or_source, name_or_source)


class WordSplitter:
    """Cuts text into words by a tokenizer's rules. With `by_line`, each line is a text of its own."""

    def __init__(self, rules: Rules, added: Iterable[Added] = (), by_line: bool = False) -> None:
        self.rules, self.by_line = rules, by_line
        self.added = {token.text.encode(): token for token in added if not (by_line and "\n" in token.text)}
        longest_first = sorted(self.added, key=len, reverse=True)
        self._added_pattern = re.compile(b"|".join(map(re.escape, longest_first)) or b"(?!)")
        self._scanner = None
        rewrites = rules.prefix_space or rules.nfc or any(t.lstrip or t.rstrip for t in self.added.values())
        if rules.patterns in ([GPT2], [EACH_DIGIT, GPT2]) and not rewrites:
            self._scanner = Scanner(digits_apart=len(rules.patterns) == 2, lines_apart=by_line)
        self.is_plain = self._scanner is not None and not self.added

    def words(self, data: bytes) -> Rows:
        """The words, valid until the next call."""
        if self.rules.scheme == "words":
            return fields(_with_word_ends(data))
        if self._scanner and len(data) >= _WORTH_SCANNING:
            found = self._added_pattern.finditer(data) if self.added else ()
            return self._scanner.words(data, [match.span() for match in found])
        return byte_rows(self.word_list(data))

    def word_list(self, data: bytes) -> list[bytes]:
        """The same words, by the definition rather than by the scanner."""
        if self.rules.scheme == "words":
            return re.findall(b"\n|[^ ]+ ", _with_word_ends(data))
        lines = data.split(b"\n") if self.by_line else [data]
        return [word for line in lines for word in (*self._around_added(line), b"\n")][:-1]

    def _around_added(self, data: bytes) -> Iterator[bytes]:
        start, previous = 0, None
        for match in self._added_pattern.finditer(data) if self.added else ():
            yield from self._split(data[start : match.start()], previous, self.added[match[0]])
            yield match[0]
            start, previous = match.end(), self.added[match[0]]
        yield from self._split(data[start:], previous, None)

    def _split(self, data: bytes, previous: Added | None, following: Added | None) -> list[bytes]:
        text = data.decode("utf-8", "surrogateescape")
        if previous and previous.rstrip:
            text = pattern(r"\A\s+").sub("", text)
        if following and following.lstrip:
            text = pattern(r"(?r)\s+\Z").sub("", text, count=1)
        if self.rules.nfc:
            text = unicodedata.normalize("NFC", text)
        if self.rules.prefix_space and text and text[0] != " ":
            text = " " + text
        pieces = [text] if text else []
        for source in self.rules.patterns:
            pieces = [part for piece in pieces for part in _isolate(source, piece)]
        return [piece.encode("utf-8", "surrogateescape") for piece in pieces]


def _isolate(source: str, text: str) -> list[str]:
    """The matches and whatever lies between them, so that no text is lost."""
    compiled = pattern(_SYNTAX + source)
    if not compiled.groups and sum(map(len, matches := compiled.findall(text))) == len(text) and all(matches):
        return matches
    edges = sorted({0, len(text), *(edge for match in compiled.finditer(text) for edge in match.span())})
    return list(map(text.__getitem__, map(slice, edges, edges[1:])))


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
