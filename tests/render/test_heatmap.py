import numpy as np
import pytest

from nlpcli.render.heatmap import heatmap
from nlpcli.render.lines import plain_text
from nlpcli.render.palette import STEPS, Palette


def brightness(colour):
    return np.dot(colour.get_truecolor(), [0.3, 0.59, 0.11])


def test_a_cell_holds_two_rows_with_orange_above_zero_and_blue_below():
    ((cell,),) = heatmap(np.array([[1.0], [-1.0]]), Palette())
    upper, lower = cell.style.color.get_truecolor(), cell.style.bgcolor.get_truecolor()
    assert cell.text == "▀"
    assert upper.red > upper.blue and lower.blue > lower.red


@pytest.mark.parametrize("dark", [True, False])
@pytest.mark.parametrize("depth", ["truecolor", "256"])
def test_size_shows_in_brightness_alone(dark, depth):
    ramp = [brightness(colour) for colour in Palette(dark, depth).ramp]
    for half in (ramp[STEPS:], ramp[STEPS::-1]):
        assert half == sorted(half, reverse=not dark)


def test_without_colour_glyphs_carry_sign_and_size():
    lines = heatmap(np.array([[-1, -0.5, 0, np.nan, 0.5, 9]]), Palette(depth=None))
    assert plain_text(lines) == "≡-  ▒█\n"
    assert not any(segment.style.color for segment in lines[0])
