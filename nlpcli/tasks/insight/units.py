"""Finding what single units do: which of them follow a target, and how long each remembers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from nlpcli.core.arrays import Floats, Ints
from nlpcli.core.errors import NlpcliError
from nlpcli.core.limits import require_memory
from nlpcli.core.threads import Pool, even_slices
from nlpcli.core.wording import counted
from nlpcli.tasks.insight.lanes import Place
from nlpcli.tasks.insight.targets import Target
from nlpcli.tasks.insight.windows import trace_text
from nlpcli.tasks.tracing import Traceable
from nlpcli.tokenizers.base import Tokenizer
from nlpcli.tokenizers.vocabulary import Vocabulary

Scores: TypeAlias = dict[Place, Floats]  # a number for each unit

_UNITS_AT_ONCE, _TOKENS_AT_ONCE = 8, 256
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


def find_units(
    model: Traceable, text: str, target: Target, signals: Sequence[str] = (), threads: int | None = None
) -> Finding:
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
    sums = {place: np.zeros((3, model.encoder.layers[0].hidden)) for place in _places(model, signals)}
    with Pool(threads) as pool:
        for window in trace_text(model, [text], list(sums), pool):
            ys, done = y[done : done + len(window.tokens)], done + len(window.tokens)
            for place, signal in window.signals.items():
                for rows in even_slices(len(ys), len(ys) // _TOKENS_AT_ONCE):
                    # A cell has no bound, so it is squashed as the LSTM squashes it, or peaks would decide.
                    x = (np.tanh(signal[rows]) if place[1] == "cell" else signal[rows]).astype(np.float64)
                    sums[place] += [x.sum(axis=0), np.einsum("th,th->h", x, x), ys[rows] @ x]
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
    place = unit.layer, unit.signal
    with Pool() as pool:
        for window in trace_text(model, [text], [place], pool):
            inside = slice(max(start, 0), start + length)
            if tokens := window.tokens[inside]:
                yield tokens, window.signals[place][inside, unit.unit]
            start -= len(window.tokens)
            if start + length <= 0:
                return


def target_of_tokens(model: Traceable, text: str, target: Target) -> Floats:
    tokenizer = model.tokenizer
    if isinstance(tokenizer, Vocabulary) and len(folded := tokenizer.splitter.fold(text)) != len(text):
        text = folded  # İ becomes two characters, which would shift every later place
    spans, offset = [np.zeros((0, 2), np.int64)], 0
    for piece in [text] if model.predicts_tokens else text.split("\n"):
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
    if T < 2:
        return spans
    x = np.ascontiguousarray((values - values.mean(axis=0, dtype=np.float64)).T)
    # Σₜ xₜ·xₜ₊ₗ for every lag l at once. The padding keeps the text's end from meeting its start.
    size = 1 << (2 * T).bit_length()
    spectrum = np.fft.rfft(x, size)
    products = np.fft.irfft(spectrum * spectrum.conj(), size)[:, : T + 1]
    (moving,) = np.nonzero(products[:, 0] > 1e-12 * T)
    excess = products[moving] / products[moving, :1] - 1 / np.e
    lag = (excess < 0).argmax(axis=1)
    above, below = excess[np.arange(len(lag)), [lag - 1, lag]]
    spans[moving] = lag - below / (below - above)
    return spans


def measure_memory(
    model: Traceable, text: str, signals: Sequence[str] = (), threads: int | None = None
) -> Scores:
    """`memory_spans` as the model reads normalized `text`: by default, of its states."""
    places = _places(model, signals)
    numbers = len(places) * model.encoder.layers[0].hidden
    require_memory(len(text) * (6 * numbers + 2000), "measuring memory on this text", "lower --limit")
    with Pool(threads) as pool:
        windows = list(trace_text(model, [text], places, pool))
        if not windows:
            raise NlpcliError("the input holds no text for the model to read")

        def spans(place: Place) -> Floats:
            firsts = range(0, model.encoder.layers[0].hidden, _UNITS_AT_ONCE)
            return np.concatenate(pool.map(partial(spans_from, place), firsts))

        def spans_from(place: Place, first: int) -> Floats:
            units = slice(first, first + _UNITS_AT_ONCE)
            return memory_spans(np.concatenate([each.signals[place][:, units] for each in windows]))

        return {place: spans(place) for place in places}


def _places(model: Traceable, signals: Sequence[str]) -> list[Place]:
    names = signals or model.encoder.cell.states
    return [(layer, name) for layer in range(len(model.encoder.layers)) for name in names]
