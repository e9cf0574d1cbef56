"""Users' text in Textual's widgets, which would take a plain string for markup and let ESC through."""

import shlex

from textual.content import Content

from nlpcli.render.visible import visible, visible_lines


def plain(text: str, style: str = "") -> Content:
    """One line, for a label, a border title, an option or a cell. `style` is like "bold $accent"."""
    return Content.styled(visible(text), style) if style else Content(visible(text))


def command_line(*arguments: object) -> str:
    """An nlpcli command, quoted so that it can be shown on one line and pasted into a shell."""
    return " ".join(["nlpcli", *(_quoted(str(argument)) for argument in arguments)])


def _quoted(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    escaped = word.encode("utf-8", "surrogateescape").decode("latin-1").encode("unicode_escape").decode()
    return "$'" + escaped.replace("'", "\\'") + "'"


def plain_lines(text: str) -> Content:
    """Running text, in which line ends and tabs still lay it out."""
    return Content(visible_lines(text))
