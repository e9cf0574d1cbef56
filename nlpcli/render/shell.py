"""Commands as a user would type them."""

import shlex


def command_line(*arguments: object) -> str:
    """An nlpcli command, quoted so that it can be shown on one line and pasted into a shell."""
    return " ".join(["nlpcli", *(_quoted(str(argument)) for argument in arguments)])


def clamp_options(clamps: dict[tuple[int, int], float]) -> list[str]:
    """For `generate`: {(0, 7): 1, (1, 7): -2} gives --clamp 7=1 --clamp 1:7=-2."""
    texts = [f"{layer}:{unit}={value:g}".removeprefix("0:") for (layer, unit), value in clamps.items()]
    return [word for text in texts for word in ("--clamp", text)]


def _quoted(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    escaped = word.encode("utf-8", "surrogateescape").decode("latin-1").encode("unicode_escape").decode()
    return "$'" + escaped.replace("'", "\\'") + "'"
