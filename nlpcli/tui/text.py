"""Users' text in Textual's widgets, which would take a plain string for markup and let ESC through."""

from rich.text import Text
from textual.content import Content

from nlpcli.render.lines import Line
from nlpcli.render.visible import visible


def plain(text: str, style: str = "") -> Content:
    """One line, for a label, a border title, an option or a cell. `style` is like "bold $accent"."""
    return Content.styled(visible(text), style) if style else Content(visible(text))


def content_of(line: Line) -> Content:
    """A line of a picture, for a border title."""
    return Content.from_rich_text(Text.assemble(*[(text, style or "") for text, style, _ in line]))
