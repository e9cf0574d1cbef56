"""The text so far, laid out as text, with a colour behind each token."""

from rich.segment import Segment
from textual import events

from nlpcli.render.lines import Line
from nlpcli.render.palette import Palette, levels
from nlpcli.tui.screens.states.heatmap import Heatmap
from nlpcli.tui.screens.states.view import View, token_label
from nlpcli.tui.widgets.canvas import Canvas

_ANCHOR = 256  # the layout starts at a multiple of this, so that a long line does not reflow at each step


class Passage(Canvas):
    def __init__(self, view: View) -> None:
        super().__init__(id="passage", title="Text")
        self.view = view
        self._rows: list[list[tuple[int, str, int]]] = []  # on view: each token's step, label and right edge

    def draw(self, width: int, height: int, palette: Palette) -> list[Line]:
        player = self.view.player
        self._rows = self._lay_out(width, height) if player.cursor >= player.tape.first and height else []
        if not self._rows:
            return []
        start = self._rows[0][0][0]
        shades = levels(self.view.text_shades(start, self._rows[-1][-1][0] + 1)).tolist()
        styles = [palette.shades[level] for level in shades]
        styles[player.cursor - start] = palette.cursor
        return [[Segment(label, styles[step - start]) for step, label, _ in row] for row in self._rows]

    def _lay_out(self, width: int, height: int) -> list[list[tuple[int, str, int]]]:
        player, tape = self.view.player, self.view.player.tape
        start = max((player.cursor - width * height) // _ANCHOR * _ANCHOR, tape.first)
        tokens = tape.tokens(start, min(player.shown, player.cursor + width * height))
        line_ends = [at for at, token in enumerate(tokens[: player.cursor - start]) if token.endswith("\n")]
        skipped = line_ends[-height] + 1 if len(line_ends) >= height else 0
        gap = " " if player.model.tokenizer.unit == "word" else ""
        rows: list[list[tuple[int, str, int]]] = [[]]
        edge = cursor_row = 0
        for step, token in enumerate(tokens[skipped:], start + skipped):
            label, cells = token_label(token)
            if edge and edge + cells > width:
                rows.append([])
                edge = 0
            edge += cells + len(gap)
            rows[-1].append((step, label + gap, edge))
            if step == player.cursor:
                cursor_row = len(rows) - 1
            if token.endswith("\n"):
                edge = width
        top = max(min(cursor_row - height // 2, len(rows) - height), 0)
        return rows[top : top + height]

    def on_click(self, event: events.Click) -> None:
        x, y = event.offset - self.gutter.top_left
        if 0 <= y < len(self._rows):
            step = next((step for step, _, edge in self._rows[y] if x < edge), self._rows[y][-1][0])
            self.view.player.move(step - self.view.player.cursor)
            self.post_message(Heatmap.Moved())
