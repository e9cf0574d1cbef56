"""The one error that users are meant to see."""


class NlpcliError(Exception):
    """A problem that the user can mend. The message is one line: the place, the cause, the remedy."""


class Misuse(NlpcliError):
    """The options alone are at fault, whatever the files hold. A command then exits with 2."""


def explain(error: NlpcliError | OSError | MemoryError) -> str:
    """The line to show for a failure that is not a bug of ours."""
    if isinstance(error, MemoryError):
        return "ran out of memory; try less input or a smaller model"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
