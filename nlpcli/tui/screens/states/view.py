"""Which part of a model the screen shows, and how."""

import functools
from dataclasses import dataclass

import numpy as np
from rich.cells import cell_len, set_cell_size

from nlpcli.core.arrays import Floats, Ints
from nlpcli.render.signals import Scale, scale_of
from nlpcli.render.visible import visible
from nlpcli.tui.screens.states.player import Player

_WIDEST_TOKEN = 12


@dataclass
class View:
    player: Player
    layer: int = 0
    signal: str = "hidden"
    unit: int = 0
    by_surprisal: bool = False  # what colours the text, if not the unit
    sorted_by: str = "number"
    ranking: Ints | None = None  # the units from the top down
    scores: Floats | None = None  # for each unit, what they are ranked by

    @property
    def signals(self) -> list[str]:
        return [name for name in self.player.tape.names if name != "recalled"]

    @property
    def layers(self) -> int:
        return len(self.player.model.encoder.layers)

    @property
    def order(self) -> Ints:
        units = self.player.model.encoder.layers[self.layer].hidden
        return np.arange(units) if self.ranking is None else self.ranking

    @property
    def row(self) -> int:
        """The unit's place in the order."""
        return int(np.argmax(self.order == self.unit))

    @property
    def scale(self) -> Scale:
        return scale_of(self.player.model.encoder.cell, self.signal)

    @property
    def most_surprisal(self) -> float:
        """The top of the scale: the loss of a blind guess."""
        return float(np.log(max(self.player.model.tokenizer.size, 2)))

    def select_row(self, row: int) -> None:
        self.unit = int(self.order[min(max(row, 0), len(self.order) - 1)])

    def sort(self, by: str, scores: Floats | None) -> None:
        """Put the units with the greatest scores, of either sign, on top."""
        self.sorted_by, self.scores = by, scores
        self.ranking = None if scores is None else np.argsort(-np.abs(scores), kind="stable")

    def text_shades(self, start: int, stop: int) -> Floats:
        """The colour behind each token, from -1 to 1."""
        tape = self.player.tape
        if self.by_surprisal:
            return tape.surprisal(start, stop) / self.most_surprisal
        return self.scale.shades(tape.signal(self.layer, self.signal, start, stop, self.unit))


@functools.lru_cache(4096)
def token_label(token: str) -> tuple[str, int]:
    """A token as it is shown, and its width in cells, which is never zero."""
    label = visible(token)
    if not label or not cell_len(label[0]):
        label = f"◌{label}"  # something for a combining mark to sit on
    if cell_len(label) > _WIDEST_TOKEN:
        label = set_cell_size(label, _WIDEST_TOKEN - 1) + "…"
    return label, cell_len(label)
