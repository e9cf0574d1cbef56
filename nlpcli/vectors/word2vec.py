"""Vectors by prediction: passes over the text, which feed windows to `negative_sampling`."""

import math
import time
from collections.abc import Generator
from dataclasses import asdict, replace
from itertools import islice

import numpy as np

from nlpcli.core.arrays import Array, Floats, Ints
from nlpcli.core.errors import NlpcliError
from nlpcli.core.events import Control, Event, Note, Started, Step
from nlpcli.core.limits import require_memory
from nlpcli.core.threads import Pool
from nlpcli.core.wording import counted
from nlpcli.vectors.corpus import Corpus
from nlpcli.vectors.negative_sampling import Scratch, train_windows
from nlpcli.vectors.row_operations import padded_zeros
from nlpcli.vectors.settings import Word2VecSettings
from nlpcli.vectors.space import Vectors
from nlpcli.vectors.windows import WindowSampler, shuffled_pieces

_LEARNING_RATES = {"skipgram": 0.06, "cbow": 0.1}
_SAMPLE = 1e-3
_NEVER_SUBSAMPLED = 100  # occurrences; in a small text, every word is above `_SAMPLE`
_PIECE = 1024  # words; the text is shuffled in pieces of this length
_WORK_AT_ONCE = 1 << 28  # multiplications for a thread between two reports, before subsampling
_FEWEST_STEPS = 100
_MEASURED_WINDOWS = 2000  # in each thread's step; the logarithms would take longer than the training


def fitted(settings: Word2VecSettings, corpus: Corpus) -> Word2VecSettings:
    """The settings with every choice made. A smaller text gets more passes."""
    sample = min(max(_SAMPLE, _NEVER_SUBSAMPLED / corpus.size), 1.0)
    return replace(
        settings,
        min_count=corpus.min_count,
        across_lines=corpus.across_lines,
        epochs=settings.epochs or min(max(round(9 * (5e6 / corpus.size) ** 0.3), 3), 100),
        learning_rate=settings.learning_rate or _LEARNING_RATES[settings.method],
        sample=sample if settings.sample is None else settings.sample,
    )


def train_word2vec(
    corpus: Corpus, settings: Word2VecSettings, pool: Pool, control: Control
) -> Generator[Event, None, Vectors]:
    """Threads update the same vectors without locks. They seldom collide, but runs differ a little."""
    settings = fitted(settings, corpus)
    assert settings.epochs and settings.learning_rate
    dim, is_cbow, total = settings.dim, settings.method == "cbow", len(corpus.ids) * settings.epochs
    require_memory(3 * 4 * len(corpus.words) * dim, "word2vec", "lower --dim or raise --min-count")
    random = np.random.default_rng(settings.seed)
    v, u = padded_zeros(len(corpus.words), dim), padded_zeros(len(corpus.words), dim)
    v[:, :dim] = (random.random((len(v), dim), np.float32) - 0.5) * (2 / dim)
    at_first = v[:, 0].copy()

    work_a_word = (settings.window + 1) * (settings.negatives + 1) * max(dim, 64)
    words_at_once = max(min(_WORK_AT_ONCE // work_a_word, total // (_FEWEST_STEPS * pool.size)), 1)
    length = min(_PIECE, max(_WORK_AT_ONCE // work_a_word, 32), len(corpus.ids))
    pieces = shuffled_pieces(corpus.ids, length, settings.epochs, random)
    pieces_at_once = math.ceil(words_at_once / length)
    sampler = WindowSampler(corpus, settings, pieces_at_once * (length + 1) + 1)
    scratches = [Scratch.make(dim, settings.window, settings.negatives) for _ in range(pool.size)]
    randoms = random.spawn(pool.size)

    def train(task: tuple[int, list[Ints], float]) -> Floats:
        thread, share, rate = task
        windows, scratch = sampler.windows(share, randoms[thread]), scratches[thread]
        scratch.totals[:] = 0
        train_windows(v, u, windows, scratch, is_cbow, rate, len(windows.ids) // _MEASURED_WINDOWS + 1)
        return scratch.totals

    title = f"{settings.method}, {counted(dim, 'dimension')}, {counted(settings.epochs, 'epoch')}"
    yield Note(f"training {title}")
    yield Started(f"word2vec: {title}", "words", {"guessing": _guessing_loss(settings.negatives)})
    losses: list[float] = []
    seen, seconds = 0, 0.0
    while not control.finish_now and (batch := list(islice(pieces, pieces_at_once * pool.size))):
        rate = settings.learning_rate * (1 - seen / total)  # falls in a straight line to 0
        tasks = [(thread, batch[thread :: pool.size], rate) for thread in range(pool.size)]
        began = time.perf_counter()
        loss_sum, measured = np.sum(pool.map(train, tasks), axis=0).tolist()
        seconds += time.perf_counter() - began
        seen += sum(map(len, batch))
        if measured:
            losses.append(loss_sum / measured)
            _require_bounded(losses[-1], rate)
            words = round(seen * corpus.size / len(corpus.ids))  # the boundaries are no words
            left = seconds * (total - seen) / seen
            yield Step(len(losses), words, losses[-1], seen / total, words / seconds, left, rate)
    _require_bounded(float(np.abs(v).max()), settings.learning_rate)
    rows = _centred(v[:, :dim], is_trained=v[:, 0] != at_first)
    vectors = Vectors(corpus.words, rows, settings.method, asdict(settings))
    vectors.outputs, vectors.losses = u[:, :dim], np.array(losses, np.float32)
    return vectors


def _centred(v: Floats, is_trained: Array) -> Floats:
    """The noise pushes every vector the same way, which raises all cosines alike, so take the mean away.

    A word that was in no window gets zeros, rather than the random numbers that it started with.
    """
    mean = v.sum(axis=0, where=is_trained[:, None]) / max(int(is_trained.sum()), 1)
    return np.where(is_trained[:, None], v - mean, np.float32(0))


def _guessing_loss(negatives: int) -> float:
    """The least loss of a model that ignores the words: it says σ = 1 / (k + 1) of every pair."""
    return math.log(negatives + 1) + negatives * math.log(1 + 1 / negatives)


def _require_bounded(number: float, rate: float) -> None:
    if not number < 1e6:
        raise NlpcliError(f"training diverged at a learning rate of {rate:.3g}; lower --learning-rate")
