"""What `nlpcli inspect` prints: states as pictures, JSON or arrays, and units ranked."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np

from nlpcli.cli import output
from nlpcli.core.arrays import Array, Floats
from nlpcli.core.wording import counted
from nlpcli.tasks.insight.export import save_arrays
from nlpcli.tasks.tracing import Trace, Traceable

Traces: TypeAlias = Iterable[tuple[int, Trace]]

_MOST_LINES = 20  # of a band of the heatmap, unless units are named
_RECORDS_AT_ONCE = 256


@dataclass(frozen=True)
class Selection:
    """The part of a model to show. No `units` means all or, on a terminal, as many as fit."""

    model: Traceable
    layer: int
    signal: str
    units: Sequence[int] = ()

    def values(self, trace: Trace) -> Floats:
        values = trace.signals[self.layer][self.signal]
        return values[:, self.units] if self.units else values

    def windows(self, traces: Traces) -> Iterator[tuple[list[str], dict[str, Array]]]:
        """Each trace's tokens, and the arrays that have a row for each."""
        for line, trace in traces:
            if trace.surprisal is None:
                arrays = {"line": np.full(len(trace.ids), line)}
            else:
                arrays = {"id": trace.ids.astype(np.int64), "surprisal": trace.surprisal}
            yield trace.tokens, arrays | {"values": self.values(trace)}


def save_states(selection: Selection, traces: Traces, path: Path) -> None:
    count = save_arrays(path, selection.windows(traces))
    output.say(f"saved {path}: {counted(count, 'token')}")


def print_states(selection: Selection, traces: Traces) -> None:
    for tokens, arrays in selection.windows(traces):
        for start in range(0, len(tokens), _RECORDS_AT_ONCE):
            part = slice(start, start + _RECORDS_AT_ONCE)
            columns = [tokens[part], *(_for_json(array[part]) for array in arrays.values())]
            keys = ["token", *arrays]
            output.write_json(dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True))


def _for_json(array: Array) -> list[object]:
    """Five decimal places: a float32 written in full takes seventeen digits, most of them noise."""
    return list((array.astype(float).round(5) if array.dtype.kind == "f" else array).tolist())


def draw_states(selection: Selection, traces: Traces) -> None:
    from nlpcli.render.heatmap import heatmap_legend, rows_per_line
    from nlpcli.render.lines import printable
    from nlpcli.render.palette import Palette
    from nlpcli.render.signals import scale_of
    from nlpcli.render.states import bands

    if len(selection.units) == 1:
        draw_text(selection, ((trace.tokens, selection.values(trace)[:, 0]) for _, trace in traces))
        return
    console = output.console()
    palette, scale = Palette.of(console), scale_of(selection.model.encoder.cell, selection.signal)
    console.print(printable([heatmap_legend(palette, scale.low, scale.high, scale.signed)]))
    units = list(selection.units)
    for _, trace in traces:
        shades = scale.shades(trace.signals[selection.layer][selection.signal])
        if not units:
            room = rows_per_line(palette) * min(max(console.height - 6, 4), _MOST_LINES)
            units = sorted(np.argsort(-shades.var(axis=0), kind="stable")[:room].tolist())
            if len(units) < shades.shape[1]:
                output.say(f"the {len(units)} units that vary most at the start; choose others with --units")
        gap = "" if selection.model.tokenizer.unit == "character" else " "
        for band in bands(trace.tokens, shades[:, units], units, gap, console.width, palette):
            console.print(printable(band))


def draw_text(selection: Selection, pieces: Iterable[tuple[list[str], Floats]]) -> None:
    """Text coloured by the selection's one unit."""
    from rich.segment import Segments

    from nlpcli.render.lines import printable
    from nlpcli.render.palette import Palette
    from nlpcli.render.signals import scale_of
    from nlpcli.render.states import coloured_text

    model, console = selection.model, output.console()
    palette, scale = Palette.of(console), scale_of(model.encoder.cell, selection.signal)
    name = f"{selection.signal} of unit {selection.units[0]}:  {scale.low}"
    console.print(printable([palette.shade_legend(name, scale.high, scale.signed), []]))
    gap, is_line_open = " " if model.tokenizer.unit == "word" else "", False
    for tokens, values in pieces:
        text = Segments(coloured_text(tokens, scale.shades(values), gap, palette))
        console.print(text, soft_wrap=True)
        is_line_open = not tokens[-1].endswith("\n")
        if not model.predicts_tokens:
            console.line()
    if is_line_open and model.predicts_tokens:
        console.line()
