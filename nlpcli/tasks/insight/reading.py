"""Tracing a text of any length, a window at a time."""

from collections.abc import Iterable, Iterator

from nlpcli.core.errors import NlpcliError
from nlpcli.core.limits import require_memory
from nlpcli.core.wording import counted
from nlpcli.files.sources import Source
from nlpcli.files.text import DEFAULT_ENCODING, read_lines, read_text
from nlpcli.nn.recurrent import RecurrentStack
from nlpcli.tasks.catalogue import TASKS
from nlpcli.tasks.language.losses import WORTH_COMPILING
from nlpcli.tasks.tracing import Trace, Traceable, Tracer

_LONGEST_WINDOW = 2048  # tokens
_NUMBERS_AT_ONCE = 1 << 22


def require_recurrent(model: object, name: str) -> None:
    if not (isinstance(getattr(model, "encoder", None), RecurrentStack) and hasattr(model, "read")):
        raise NlpcliError(
            f"{name}: has no recurrent states; this needs a model like --model lstm, gru or rnn"
        )


def require_plain_text(model: Traceable, sources: Iterable[Source]) -> None:
    """A classifier or a tagger would take a table's labels for words."""
    table_suffixes = " ".join(TASKS[name].suffixes for name in ("classify", "tag")).split()
    for source in sources:
        if not model.predicts_tokens and (
            source.suffix in table_suffixes or source.task in ("classify", "tag")
        ):
            raise NlpcliError(f"{source.name}: holds labels too; give this model plain text, one text a line")


def signal_names(encoder: RecurrentStack) -> list[str]:
    """A GRU also keeps a product for its backward step, which is no signal."""
    return [name for name in encoder.cell.states + encoder.cell.gates if name != "recalled"]


def check_place(
    encoder: RecurrentStack, layer: int = 0, units: Iterable[int] = (), signal: str = "hidden"
) -> None:
    """Refuse a layer, a unit or a signal that the model does not have."""
    if signal not in (names := signal_names(encoder)):
        raise NlpcliError(
            f"this {encoder.cell.name.upper()} has no {signal} signal; choose from {', '.join(names)}"
        )
    sizes = {"layer": len(encoder.layers), "unit": encoder.layers[0].hidden}
    for noun, number in [("layer", layer), *(("unit", unit) for unit in units)]:
        if not 0 <= number < sizes[noun]:
            raise NlpcliError(
                f"there is no {noun} {number}: this model has {counted(sizes[noun], noun)}, numbered from 0"
            )


def trace_sources(
    model: Traceable, sources: Iterable[Source], encoding: str = DEFAULT_ENCODING
) -> Iterator[tuple[int, Trace]]:
    """`trace_pieces` for each file as its text arrives. Except to a language model, a piece is a line."""
    for source in sources:
        if model.predicts_tokens:
            yield from trace_pieces(model, read_text(source, encoding))
        else:
            yield from trace_pieces(model, (line for lines in read_lines(source, encoding) for line in lines))


def trace_pieces(model: Traceable, pieces: Iterable[str]) -> Iterator[tuple[int, Trace]]:
    """Traces, each with its piece's number from 1.

    A language model reads the pieces as one text. Any other reads each piece whole, and afresh.
    """
    tracer, tokenizer, tokens_read = Tracer(model), model.tokenizer, 0
    numbers_a_token = 12 * sum(layer.hidden for layer in model.encoder.layers)
    window = min(max(_NUMBERS_AT_ONCE // (numbers_a_token + 2 * tokenizer.size), 16), _LONGEST_WINDOW)
    for number, text in enumerate(pieces, 1):
        ids, tokens = tokenizer.encode(text), tokenizer.pieces(text)
        tokens_read += len(ids)
        tracer.compiled = tokens_read >= WORTH_COMPILING
        if model.predicts_tokens:
            for start in range(0, len(ids), window):
                yield number, tracer.read_ids(ids[start : start + window], tokens[start : start + window])
        elif tokens:
            if len(ids) > _LONGEST_WINDOW:
                what = f"tracing a line of {len(ids):,} tokens"
                require_memory(4 * len(ids) * numbers_a_token, what, "break it into lines")
            yield number, tracer.read_ids(ids, tokens)


def read_opening(sources: Iterable[Source], characters: int, encoding: str = DEFAULT_ENCODING) -> str:
    """The sources' text up to so many characters. The rest is not read, so it may be endless."""
    pieces: list[str] = []
    room = characters
    for source in sources:
        if pieces and not pieces[-1].endswith("\n"):
            pieces.append("\n")
        for text in read_text(source, encoding):
            pieces.append(text[:room])
            room -= len(text)
            if room <= 0:
                return "".join(pieces)
    return "".join(pieces)
