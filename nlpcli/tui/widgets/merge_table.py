"""The table of merges. It labels only the rows on view, so its length costs nothing."""

from typing import ClassVar

import numpy as np
from rich.segment import Segment
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message

from nlpcli.core.arrays import Ints
from nlpcli.render.lines import Line, fitted
from nlpcli.render.palette import Palette
from nlpcli.tokenizers.bpe import BytePairTokenizer
from nlpcli.tokenizers.bpe.labels import SPACE_SIGN, WORD_END_SIGN, token_labels
from nlpcli.tokenizers.bpe.model import RESULT
from nlpcli.tokenizers.bpe.tracing import merge_rows
from nlpcli.tui.widgets.canvas import Canvas

_ROWS_A_NOTCH = 3


class MergeTable(Canvas, can_focus=True):
    """A cursor over the ranks, from 0 for no merge at all. A search narrows the rows."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "move(1)", "merge", key_display="↑↓", tooltip="Go to the next merge, or the last"),
        Binding("up", "move(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("home", "move(-10000000)", show=False, tooltip="Go to the start, before any merge"),
        Binding("end", "move(10000000)", show=False, tooltip="Go to the last merge"),
    ]

    class Moved(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.rank = 0
        self.ranks: Ints = np.zeros(0, np.int64)  # those that the search leaves
        self.waiting = "counting words…"
        self._tokenizer: BytePairTokenizer | None = None
        self._search = ""
        self._tokens: list[str] = []
        self._top = 0

    def fill(self, tokenizer: BytePairTokenizer) -> None:
        """Show a longer table. A cursor on the last merge stays on the last."""
        follows = self._tokenizer is None or self.rank == self._tokenizer.merge_count
        self._tokenizer, self._tokens = tokenizer, []
        self._narrow()
        self.go(tokenizer.merge_count if follows and not self._search else self.rank)

    def search(self, text: str) -> None:
        """Keep the merges whose new token holds `text`, and go to the best of them."""
        self._search = text
        wanted = self._narrow()
        if text and len(self.ranks):
            self.go(self._tokens.index(wanted) + 1 if wanted in self._tokens else int(self.ranks[0]))
        self.redraw()

    def go(self, rank: int) -> None:
        self.rank = rank
        self.redraw()
        self.post_message(self.Moved())

    def action_move(self, rows: int) -> None:
        if len(self.ranks):
            is_between = self.rank not in self.ranks[self._cursor : self._cursor + 1]
            row = self._cursor + rows - (is_between and rows > 0)
            self.go(int(self.ranks[min(max(row, 0), len(self.ranks) - 1)]))

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height - 2, 1))

    def on_mouse_scroll_down(self) -> None:
        self.action_move(_ROWS_A_NOTCH)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-_ROWS_A_NOTCH)

    def on_click(self, event: events.Click) -> None:
        if event.y > 0 and (row := self._top + event.y - 1) < len(self.ranks):
            self.go(int(self.ranks[row]))

    def draw(self, width: int, height: int, palette: Palette) -> list[Line]:
        if self._tokenizer is None or not len(self.ranks):
            return [[Segment("no token holds that" if self._tokenizer else self.waiting, palette.muted)]]
        room = max(height - 1, 1)
        self._top = min(max(self._top, self._cursor - room + 1), self._cursor, max(len(self.ranks) - room, 0))
        shown = self.ranks[self._top : self._top + room]
        rows = [
            (row.rank, f"{row.left} + {row.right}", row.token, f"{row.times:,}" if row.times else "")
            for row in merge_rows(self._tokenizer, shown[shown > 0] - 1)
        ]
        rows = [(0, "no merges yet", "", "")] * int(shown[0] == 0) + rows
        rank_width = max(len(f"{self._tokenizer.merge_count:,}"), len("rank"))
        count_width = max(len("count"), *(len(row[3]) for row in rows))
        rest = width - rank_width - count_width - 6
        pair_width = (rest + len(" + ")) // 2

        def cells(rank: str, pair: str, token: str, count: str) -> str:
            middle = [
                *fitted([Segment(pair)], pair_width),
                Segment("  "),
                *fitted([Segment(token)], rest - pair_width),
            ]
            return f"{rank:>{rank_width}}  {''.join(part.text for part in middle)}  {count:>{count_width}}"

        lines = [[Segment(cells("rank", "pair", "new token", "count"), palette.muted)]]
        for rank, *others in rows:
            style = (
                palette.selected if rank == self.rank else palette.text if rank < self.rank else palette.muted
            )
            lines.append([Segment(cells(f"{rank:,}", *map(str, others)), style)])
        return lines

    @property
    def _cursor(self) -> int:
        return int(np.searchsorted(self.ranks, self.rank))

    def _narrow(self) -> str:
        """Apply the search, and give it as it is written in a label."""
        if (tokenizer := self._tokenizer) is None:
            return ""
        wanted = self._search.replace(" ", WORD_END_SIGN if tokenizer.rules.scheme == "words" else SPACE_SIGN)
        if wanted:
            self._tokens = self._tokens or token_labels(
                tokenizer, tokenizer.merges[tokenizer.implied :, RESULT]
            )
            self.ranks = np.flatnonzero([wanted in token for token in self._tokens]) + 1
        else:
            self.ranks = np.arange(tokenizer.merge_count + 1)
        return wanted
