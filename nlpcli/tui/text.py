"""Users' text in Textual's widgets, which would take a plain string for markup and let ESC through."""

from textual.content import Content

from nlpcli.render.visible import visible, visible_lines


def plain(text: str, style: str = "") -> Content:
    """One line, for a label, a border title, an option or a cell. `style` is like "bold $accent"."""
    return Content.styled(visible(text), style) if style else Content(visible(text))


def plain_lines(text: str) -> Content:
    """Running text, in which line ends and tabs still lay it out."""
    return Content(visible_lines(text))
