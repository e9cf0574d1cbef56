"""Commands as a user would type them."""

import shlex


def command_line(*arguments: object) -> str:
    """An nlpcli command, quoted so that it can be shown on one line and pasted into a shell."""
    return " ".join(["nlpcli", *(_quoted(str(argument)) for argument in arguments)])


def _quoted(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    escaped = word.encode("utf-8", "surrogateescape").decode("latin-1").encode("unicode_escape").decode()
    return "$'" + escaped.replace("'", "\\'") + "'"
