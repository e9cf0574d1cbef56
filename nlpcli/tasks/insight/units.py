"""Finding what single units do: which of them follow a target, and how long each remembers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from nlpcli.core.arrays import Floats, Ints
from nlpcli.core.errors import NlpcliError
from nlpcli.core.limits import require_memory
from nlpcli.core.wording import counted
from nlpcli.tasks.insight.reading import trace_pieces
from nlpcli.tasks.insight.targets import Target
from nlpcli.tasks.tracing import Trace, Traceable
from nlpcli.tokenizers.base import Tokenizer
from nlpcli.tokenizers.vocabulary import Vocabulary

# For each (layer, signal), a number for each unit.
Scores: TypeAlias = dict[tuple[int, str], Floats]

_UNITS_AT_ONCE = 8
_PASSAGE_CHARACTERS = 400


class Ranked(NamedTuple):
    layer: int
    signal: str
    unit: int
    score: float


@dataclass(frozen=True)
class Finding:
    scores: Scores  # each unit's correlation with the target, from -1 to 1
    target: Floats  # its value at each token


def ranked(scores: Scores) -> list[Ranked]:
    """The greatest scores first, of either sign. A unit appears once, with its best signal."""
    rows = [
        Ranked(layer, signal, unit, score)
        for (layer, signal), values in scores.items()
        for unit, score in enumerate(values.tolist())
    ]
    best: dict[tuple[int, int], Ranked] = {}
    for row in sorted(rows, key=lambda row: -abs(row.score)):
        best.setdefault((row.layer, row.unit), row)
    return list(best.values())


def find_units(model: Traceable, text: str, target: Target, signals: Sequence[str] = ()) -> Finding:
    """Correlate each unit with `target` as the model reads normalized `text`: by default, its states.

    r = Σ (x − x̄)(y − ȳ) / √(Σ (x − x̄)² · Σ (y − ȳ)²), from sums that grow window by window.
    """
    values = target_of_tokens(model, text, target)
    if not len(values) or values.min() == values.max():
        cause = "every token has the same value" if values.any() else "it does not occur"
        raise NlpcliError(
            f"no unit can follow {target.about}: {cause} in the {counted(len(values), 'token')} read"
        )
    y, done = values - values.mean(), 0
    sums: defaultdict[tuple[int, str], Floats] = defaultdict(lambda: np.zeros((3, 1)))
    for trace in _traces(model, text):
        ys, done = y[done : done + len(trace.ids)], done + len(trace.ids)
        for place, signal in _chosen(model, trace, signals):
            # A cell has no bound, so it is squashed as the LSTM squashes it, or a few peaks would decide.
            x = (np.tanh(signal) if place[1] == "cell" else signal).astype(np.float64)
            sums[place] = sums[place] + [x.sum(axis=0), np.einsum("th,th->h", x, x), ys @ x]
    scores = {}
    for place, (x, xx, xy) in sums.items():
        spread = xx - x**2 / len(y)
        scores[place] = xy / np.sqrt(np.where(spread > 1e-12 * len(y), spread, np.inf) * (y @ y))
    return Finding(scores, values)


def telling_passage(
    model: Traceable, text: str, finding: Finding, unit: Ranked
) -> Iterator[tuple[list[str], Floats]]:
    """The tokens and the unit's values, piece by piece, in the passage where the target varies most."""
    length = max(_PASSAGE_CHARACTERS * len(finding.target) // len(text), 1)
    starts = range(0, max(len(finding.target) - length, 0) + 1, length)
    start = max(starts, key=lambda start: finding.target[start : start + length].var())
    for trace in _traces(model, text):
        inside = slice(max(start, 0), start + length)
        if tokens := trace.tokens[inside]:
            yield tokens, trace.signals[unit.layer][unit.signal][inside, unit.unit]
        start -= len(trace.tokens)
        if start + length <= 0:
            return


def target_of_tokens(model: Traceable, text: str, target: Target) -> Floats:
    tokenizer = model.tokenizer
    if isinstance(tokenizer, Vocabulary) and len(folded := tokenizer.splitter.fold(text)) != len(text):
        text = folded  # İ becomes two characters, which would shift every later place
    spans, offset = [np.zeros((0, 2), np.int64)], 0
    for piece in _pieces(model, text):
        spans.append(offset + token_spans(tokenizer, piece))
        offset += len(piece) + 1
    starts, ends = np.concatenate(spans).T
    values = target.measure(text)
    if target.is_state:
        return np.asarray(values[ends - 1])
    totals = np.concatenate([[0], values.cumsum()])
    return np.asarray(totals[ends] > totals[starts], float)


def token_spans(tokenizer: Tokenizer, text: str) -> Ints:
    """Each token's start and end in `text`. A token that is part of a character gets the whole of it."""
    spans, at = [], 0
    if tokenizer.unit == "token" and tokenizer.unknown_id is None:  # bytes, which spell the text exactly
        for piece in map(tokenizer.decoder(), tokenizer.encode(text).tolist()):
            spans.append((at, at + max(len(piece), 1)))
            at += len(piece)
    else:  # the tokens spell the text, but for white space between them
        for piece in tokenizer.pieces(text):
            size = len(piece if tokenizer.unit == "character" else piece.rstrip(" "))
            while size and text[at : at + 1].isspace() and not text.startswith(piece, at):
                at += 1
            spans.append((at, at + size) if size else (at - 1, at))  # a word's end mark has no size
            at += size
    return np.array(spans, np.int64).reshape(-1, 2).clip(0, len(text))


def memory_spans(values: Floats) -> Floats:
    """For a signal (T, H): after how many tokens each unit's likeness to its own past has fallen to 1/e.

    A unit that keeps the share f of its value at each step, and adds noise, scores −1 / ln f.
    """
    T, H = values.shape
    spans = np.zeros(H)
    for first in range(0, H if T > 1 else 0, _UNITS_AT_ONCE):
        x = values[:, first : first + _UNITS_AT_ONCE].T.astype(np.float64)
        x -= x.mean(axis=1, keepdims=True)
        # Σₜ xₜ·xₜ₊ₗ for every lag l at once. The padding keeps the text's end from meeting its start.
        size = 1 << (2 * T).bit_length()
        products = np.fft.irfft(np.abs(np.fft.rfft(x, size)) ** 2, size)[:, : T + 1]
        (moving,) = np.nonzero(products[:, 0] > 1e-12 * T)
        excess = products[moving] / products[moving, :1] - 1 / np.e
        lag = (excess < 0).argmax(axis=1)
        above, below = excess[np.arange(len(lag)), [lag - 1, lag]]
        spans[first + moving] = lag - below / (below - above)
    return spans


def measure_memory(model: Traceable, text: str, signals: Sequence[str] = ()) -> Scores:
    """`memory_spans` as the model reads normalized `text`: by default, of its states."""
    units = sum(layer.hidden for layer in model.encoder.layers)
    require_memory(len(text) * (12 * units + 4000), "measuring memory on this text", "lower --limit")
    windows = defaultdict(list)
    for trace in _traces(model, text):
        for place, signal in _chosen(model, trace, signals):
            windows[place].append(signal.copy())
    if not windows:
        raise NlpcliError("the input holds no text for the model to read")
    return {place: memory_spans(np.concatenate(each)) for place, each in windows.items()}


def _pieces(model: Traceable, text: str) -> list[str]:
    return [text] if model.predicts_tokens else text.split("\n")


def _traces(model: Traceable, text: str) -> Iterator[Trace]:
    return (trace for _, trace in trace_pieces(model, _pieces(model, text)))


def _chosen(
    model: Traceable, trace: Trace, signals: Sequence[str]
) -> Iterator[tuple[tuple[int, str], Floats]]:
    for layer, recorded in enumerate(trace.signals):
        for name in signals or model.encoder.cell.states:
            yield (layer, name), recorded[name]
