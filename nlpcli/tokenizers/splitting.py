"""Cutting text into characters or words, in any script. A line end is always a token."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING

from nlpcli.core.errors import NlpcliError
from nlpcli.tokenizers.base import LINE_END, UNKNOWN

if TYPE_CHECKING:
    import regex

UNITS = ("char", "word", "whitespace")

# Scripts written without spaces. Finding their words takes a dictionary, so each character stands alone.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"

_LETTERS = rf"(?:[[\p{{L}}\p{{N}}_]--[{UNSPACED}\p{{Katakana}}ー]][\p{{M}}\u00ad\u200c\u200d]*)+"
_WORD_OR_MARK = rf"""(?xV1)
      [A-Za-z]++(?![^\s.,;:!?")-])                              # the common case, only for speed
    | {UNKNOWN} | {UNKNOWN.lower()}                             # what an earlier tokenizer left
    | {_LETTERS} (?: (?: ['’] | (?<=\d)[.,](?=\d) ) {_LETTERS} )*   # don't, naïve, 3.14, 1,000
    | [\p{{Katakana}}ー] [\p{{Katakana}}ー\p{{M}}]*
    | [&*\#@$%^]{{3,}} \p{{M}}*                                 # &*#, which stands for a word
    | \n
    | (?![\s\x1c-\x1f]) (?: \p{{GCB=Prepend}} | \X )            # a mark, an emoji, an unspaced character
"""


@dataclass(frozen=True)
class Splitter:
    """`Splitter("word").split("I like it.\\n")` is `["I", "like", "it", ".", "\\n"]`."""

    unit: str = "word"
    lower: bool = False

    def __post_init__(self) -> None:
        if self.unit not in UNITS:
            raise NlpcliError(f"{self.unit} is not a unit of text; choose from {', '.join(UNITS)}")

    def split(self, text: str) -> list[str]:
        text = self.fold(text)
        if self.unit == "char":
            # A character is what a reader sees as one: a letter with its marks, or a whole emoji.
            return list(text) if text.isascii() else pattern(r"\r|\X").findall(text)
        if self.unit == "word":
            return pattern(_WORD_OR_MARK).findall(text)
        return [token for line in text.split(LINE_END) for token in (*line.split(), LINE_END)][:-1]

    def fold(self, text: str) -> str:
        return UNKNOWN.join(map(str.lower, text.split(UNKNOWN))) if self.lower else text


@functools.cache
def pattern(source: str) -> "regex.Pattern[str]":
    import regex

    return regex.compile(source)
