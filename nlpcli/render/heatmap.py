"""A matrix as colours: two rows of it to a line, in half blocks, where the terminal has the shades."""

import functools

import numpy as np
from rich.segment import Segment
from rich.style import Style

from nlpcli.core.arrays import Array, Floats
from nlpcli.render.lines import Line
from nlpcli.render.palette import LEVELS, STEPS, Palette, levels

_DENSITIES = " ░▒▓█"
_BELOW_ZERO = " .-=≡"  # with no colour, the sign needs glyphs of its own


def rows_per_line(palette: Palette) -> int:
    return 2 if palette.has_shades else 1


def heatmap(values: Floats, palette: Palette) -> list[Line]:
    """A cell for each column of `values`, which run from -1 to 1."""
    shades = levels(values)
    if palette.has_shades:
        if len(shades) % 2:
            shades = np.vstack([shades, np.full_like(shades[:1], STEPS)])
        shades = shades[0::2] * LEVELS + shades[1::2]
    lines: list[Line] = _cells(palette)[shades].tolist()
    return lines


def heatmap_legend(palette: Palette, low: str, high: str, signed: bool = True) -> Line:
    """The heatmap's colours from `low` to `high`."""
    values = np.linspace(-1 if signed else 0, 1, 13 if palette.has_shades else 9)
    (swatches,) = heatmap(np.tile(values, (rows_per_line(palette), 1)), palette)
    return [Segment(f"{low} ", palette.muted), *swatches, Segment(f" {high}", palette.muted)]


@functools.cache
def _cells(palette: Palette) -> Array:
    """Every cell that can occur, made once: drawing is then a table look-up."""
    if palette.has_shades:
        ramp = palette.ramp
        cells = [
            Segment(" ", Style(bgcolor=lower))
            if upper == lower
            else Segment("▀", Style(color=upper, bgcolor=lower))
            for upper in ramp
            for lower in ramp
        ]
    else:
        cells = [_coarse_cell(level / STEPS - 1, palette) for level in range(LEVELS)]
    return np.fromiter(cells, object)


def _coarse_cell(value: float, palette: Palette) -> Segment:
    glyphs = _BELOW_ZERO if value < 0 and not palette.depth else _DENSITIES
    return Segment(glyphs[round(abs(value) * 4)], palette.warm if value > 0 else palette.accent)
