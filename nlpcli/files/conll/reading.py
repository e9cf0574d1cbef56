"""Reading a CoNLL file sentence by sentence, keeping its lines so that it can be written back."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from nlpcli.core.errors import NlpcliError
from nlpcli.core.wording import counted
from nlpcli.files.conll.detection import DOCUMENT_START, NOT_A_WORD, Expected, find_layout, may_be_comment
from nlpcli.files.conll.layout import PADDING, UNSPECIFIED, Layout
from nlpcli.files.sources import Source
from nlpcli.files.text import DEFAULT_ENCODING, normalized, read_lines

MAX_SENTENCE_TOKENS = 1_000_000

_ALWAYS_SPECIFIED = ("UPOS", "XPOS", "DEPREL")  # in other columns, `_` is a tag like any other


@dataclass
class Sentence:
    """All the lines up to and including a blank one. They may hold no token."""

    lines: list[str]
    layout: Layout | None = None
    rows: list[int] = field(default_factory=list)  # which line each token is on
    tokens: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)  # empty if the file has no column for them

    def filled(self, tags: Sequence[str]) -> str:
        """The sentence's part of the file, with these tags."""
        lines = self.lines.copy()
        if self.layout is not None:
            for row, tag in zip(self.rows, tags, strict=True):
                lines[row] = self.layout.with_tag(lines[row], tag)
        return "\n".join(lines) + "\n"


class ConllReader:
    """Takes a file's lines as they come, and gives each sentence once it is whole."""

    def __init__(self, source: Source, expected: Expected) -> None:
        if expected.format is None and source.suffix == ".conllu":
            expected = dataclasses.replace(expected, format="conllu")
        self._name, self._expected = source.name, expected
        self._layout: Layout | None = None
        self._may_be_title: str | None = None  # the place of the first rows, until others agree with them
        self._lines: list[str] = []
        self._first_line = 1  # the number of `_lines[0]`

    def take(self, lines: list[str]) -> list[Sentence]:
        sentences, start = [], 0
        for end in [at + 1 for at, line in enumerate(lines) if not line.strip(PADDING)]:
            self._lines += lines[start:end]
            sentences += self.finish()
            start = end
        self._lines += lines[start:]
        self._check_length()
        return sentences

    def finish(self) -> list[Sentence]:
        """The sentence in hand, if any. A file's last one need not have its blank line."""
        self._check_length()
        sentences = [self._parsed(self._lines)] if self._lines else []
        self._first_line += len(self._lines)
        self._lines = []
        return sentences

    def _parsed(self, lines: list[str]) -> Sentence:
        rows = [
            at for at, line in enumerate(lines) if line.strip(PADDING) and not line.startswith(DOCUMENT_START)
        ]
        if self._layout is None:
            rows = self._settle_layout(lines, rows)
        elif self._may_be_title and rows:
            self._refuse_title([lines[at] for at in rows])
        sentence = Sentence(lines, layout := self._layout)
        if layout is None:
            return sentence
        lacking = ("", UNSPECIFIED) if layout.tag_title in _ALWAYS_SPECIFIED else ("",)
        for at in rows:
            line = lines[at]
            if line[0] == "#" and self._is_comment(line, layout, sentence):
                continue
            fields = layout.fields(line if line.isascii() else normalized(line))
            if len(fields) != layout.width:
                raise self._ragged(at, len(fields), layout)
            if layout.is_numbered and fields[0] != str(len(sentence.rows) + 1):
                if NOT_A_WORD.fullmatch(fields[0]):
                    continue
                raise self._misnumbered(at, fields[0], len(sentence.rows) + 1, layout)
            if not (token := fields[layout.token]):
                raise NlpcliError(f"{self._place(at)}: its token is empty; add it, or remove the row")
            sentence.rows.append(at)
            sentence.tokens.append(token.strip(" ") or token)
            if layout.tag < layout.width:
                sentence.tags.append(tag := fields[layout.tag].strip(" "))
                if tag in lacking and self._expected.needs_tags:
                    raise NlpcliError(
                        f"{self._place(at)}: has no tag in {layout.tag_title}; "
                        "add it, or choose another column with --label"
                    )
        return sentence

    def _settle_layout(self, lines: list[str], rows: list[int]) -> list[int]:
        """Learn the layout if these lines show it, and give `rows` without any header."""
        if rows and "\r" in lines[rows[0]].rstrip(PADDING):
            raise NlpcliError(f"{self._place(rows[0])}: its lines end in CR alone; save it with LF or CRLF")
        telling = [at for at in rows if not may_be_comment(lines[at]) or "\t" in lines[at].strip(PADDING)]
        if self._expected.format == "conllu":
            telling = [at for at in telling if not lines[at].startswith("#")]
        if not telling:
            return rows
        first_rows = [lines[at] for at in telling]
        self._layout, has_header = find_layout(first_rows, self._expected, self._place(telling[0]))
        self._may_be_title = self._place(telling[0]) if self._layout.separator == " " else None
        return [at for at in rows if not (has_header and at == telling[0])]

    def _refuse_title(self, next_rows: list[str]) -> None:
        """The words of a title can pass for a row with spaces between its columns."""
        place, self._may_be_title = self._may_be_title, None
        if all("\t" in row.strip(PADDING) for row in next_rows):
            raise NlpcliError(
                f"{place}: has no tab, unlike the next sentence; if it is a title, put # before it"
            )

    @staticmethod
    def _is_comment(line: str, layout: Layout, sentence: Sentence) -> bool:
        if layout.is_numbered:
            return True
        fields = layout.fields(line)
        is_row = len(fields) == layout.width and fields[2:3] != ["="]  # unlike `# text = Hello`
        return may_be_comment(line) and not is_row and not sentence.rows

    def _ragged(self, at: int, found: int, layout: Layout) -> NlpcliError:
        between = "tabs" if layout.separator == "\t" else "spaces"
        others = "CoNLL-U has" if layout.is_conllu else "other rows have"
        remedy = "a token or tag is missing" if found < layout.width else "look for a stray separator"
        if layout.is_conllu:
            remedy = "mend the row, or pass --format conll for other columns"
        return NlpcliError(
            f"{self._place(at)}: has {counted(found, 'field')}, "
            f"and {others} {layout.width} with {between} between them; {remedy}"
        )

    def _misnumbered(self, at: int, found: str, due: int, layout: Layout) -> NlpcliError:
        remedy = "mend it" if layout.is_conllu else "if the first column holds the tokens, pass --text 1"
        if found == "1":
            remedy = "put a blank line before each new sentence"
        return NlpcliError(f"{self._place(at)}: its ID is {found[:20]}, where {due} is due; {remedy}")

    def _check_length(self) -> None:
        if len(self._lines) > MAX_SENTENCE_TOKENS + 1:
            raise NlpcliError(
                f"{self._place(0)}: the sentence is longer than the limit of {MAX_SENTENCE_TOKENS:,} rows; "
                "put a blank line after each sentence"
            )

    def _place(self, at: int) -> str:
        return f"{self._name}, line {self._first_line + at}"


def read_conll(
    source: Source, expected: Expected, encoding: str = DEFAULT_ENCODING
) -> Iterator[list[Sentence]]:
    """The sentences that hold tokens, in batches of what has arrived."""
    reader = ConllReader(source, expected)
    for lines in read_lines(source, encoding):
        yield [sentence for sentence in reader.take(lines) if sentence.tokens]
    yield [sentence for sentence in reader.finish() if sentence.tokens]


def looks_like_conll(start: str) -> bool:
    """Whether a text that starts so is plainly tagged sentences, with the same few tags over and over."""
    try:
        sentences = ConllReader(Source(""), Expected()).take(start.split("\n")[:-1])
    except NlpcliError:
        return False
    sentences = [sentence for sentence in sentences if len(sentence.tags) > 1]
    tags = [tag for sentence in sentences for tag in sentence.tags]
    has_phrases = any(field.count(" ") > 1 for each in sentences for field in (*each.tokens, *each.tags))
    return len(sentences) > 2 and not has_phrases and 1 < len(set(tags)) <= len(tags) / 3
