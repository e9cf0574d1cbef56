"""Putting back the spaces that splitting into words took out."""

from nlpcli.tokenizers.base import LINE_END
from nlpcli.tokenizers.splitting import UNSPACED, pattern

_JOINS_PREVIOUS = frozenset(".,;:!?%)]}”’»…-/،؟।")
_JOINS_NEXT = frozenset("([{“‘«$£¿¡-/")
_NEEDS_NO_SPACES = rf"[{UNSPACED}\p{{Katakana}}ー\u3000-\u303f\uff00-\uff65]"


class WordJoiner:
    """Fed `Oh`, `,`, `"`, `yes`, `"` in turn, it gives the pieces of `Oh, "yes"`."""

    def __init__(self, after: str, attach_punctuation: bool) -> None:
        self._attach_punctuation = attach_punctuation
        self._in_quotes = after.rpartition(LINE_END)[2].count('"') % 2 == 1
        self._joins_next = not after or after[-1].isspace() or self._opens(after[-1])

    def add(self, token: str) -> str:
        if token in ('"', LINE_END):
            self._in_quotes = token == '"' and not self._in_quotes
        joined = self._joins_next or token == LINE_END or self._closes(token)
        self._joins_next = token == LINE_END or self._opens(token)
        return token if joined else " " + token

    def _opens(self, token: str) -> bool:
        return self._attaches(token, _JOINS_NEXT, as_quote=self._in_quotes)

    def _closes(self, token: str) -> bool:
        return self._attaches(token, _JOINS_PREVIOUS, as_quote=not self._in_quotes)

    def _attaches(self, token: str, marks: frozenset[str], as_quote: bool) -> bool:
        if not self._attach_punctuation:
            return False
        if token == '"':
            return as_quote
        return token in marks or (not token.isascii() and bool(pattern(_NEEDS_NO_SPACES).match(token)))
