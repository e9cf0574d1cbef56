"""From files to vectors: as jobs that report their progress and save, or as plain functions."""

import time
from collections.abc import Generator, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from nlpcli.core.events import Control, Event, Events, Finished, Note, result_of
from nlpcli.core.threads import Pool, default_threads
from nlpcli.core.wording import counted, duration
from nlpcli.files.sources import Input, Source, find_sources
from nlpcli.files.text import DEFAULT_ENCODING
from nlpcli.vectors import factorizing
from nlpcli.vectors.corpus import read_corpus
from nlpcli.vectors.counts import Counts
from nlpcli.vectors.formats import check_vectors_output, is_export, save_vectors
from nlpcli.vectors.settings import PpmiSettings, Word2VecSettings
from nlpcli.vectors.space import Vectors
from nlpcli.vectors.table import read_table
from nlpcli.vectors.word2vec import train_word2vec

_MOST_CELLS_SAVED = 50_000_000  # 400 MB
_WORDS_A_THREAD = 100_000  # in a smaller text, word2vec's threads would mostly fight over the same rows


@dataclass(frozen=True)
class Request:
    sources: list[Source]
    settings: PpmiSettings | Word2VecSettings
    encoding: str = DEFAULT_ENCODING
    threads: int | None = None
    is_table: bool = False  # the one source is a table of counts, not text
    lean: bool | None = None  # whether to leave the contexts out of the file; by default, only if huge


def make_vectors(
    files: Iterable[Input],
    settings: PpmiSettings | Word2VecSettings,
    encoding: str = DEFAULT_ENCODING,
    threads: int | None = None,
) -> Vectors:
    """Vectors from text, by the method that the settings are for."""
    return result_of(_vectors(Request(find_sources(files), settings, encoding, threads), Control()))


def vectors_job(request: Request, output: Path, control: Control) -> Events:
    began = time.monotonic()
    check_vectors_output(output, request.sources)
    vectors = yield from _vectors(request, control)
    if len(empty := (vectors.inverse_lengths == 0).nonzero()[0]):
        yield Note(
            f'no telling context for {counted(len(empty), "word")} ("{vectors.words[empty[0]]}"'
            f"{', ...' * (len(empty) > 1)}); such a word gets a vector of zeros, whose cosines are 0"
        )
    is_huge = vectors.counts is not None and len(vectors.counts.cells.values) > _MOST_CELLS_SAVED
    if is_huge and request.lean is None and not is_export(output):
        yield Note(
            "the counts are too many to save by default; `vectors explain` needs them, and --full keeps them"
        )
    if request.lean or (is_huge and request.lean is None):
        vectors.counts = vectors.outputs = None
    save_vectors(vectors, output)
    shape = f"{counted(len(vectors.words), 'vector')} of {counted(vectors.dim, 'dimension')}"
    metrics = {"words": len(vectors.words), "dim": float(vectors.dim)}
    if loss := vectors.describe().get("loss"):
        shape, metrics["loss"] = f"{shape}, final loss {loss:.3f},", loss
    yield Finished(f"wrote {shape} to {output} in {duration(time.monotonic() - began)}", str(output), metrics)


def count_text(request: Request, pool: Pool) -> Generator[Event, None, tuple[list[str], Counts]]:
    """The words of a text and their counts, without making vectors of them."""
    assert isinstance(request.settings, PpmiSettings)
    corpus = yield from read_corpus(request.sources, request.settings, request.encoding)
    counts = yield from factorizing.count_corpus(corpus, factorizing.fitted(request.settings, corpus), pool)
    return corpus.words, counts


def _vectors(request: Request, control: Control) -> Generator[Event, None, Vectors]:
    settings = request.settings
    if isinstance(settings, PpmiSettings):
        with Pool(request.threads) as pool:
            return (yield from (_from_table if request.is_table else _from_text)(request, settings, pool))
    corpus = yield from read_corpus(request.sources, settings, request.encoding)
    with Pool(request.threads or default_threads(corpus.size // _WORDS_A_THREAD + 1)) as pool:
        vectors = yield from train_word2vec(corpus, settings, pool, control)
    return replace(vectors, frequencies=corpus.frequencies)


def _from_text(request: Request, settings: PpmiSettings, pool: Pool) -> Generator[Event, None, Vectors]:
    corpus = yield from read_corpus(request.sources, settings, request.encoding)
    words, frequencies, settings = corpus.words, corpus.frequencies, factorizing.fitted(settings, corpus)
    counts = yield from factorizing.count_corpus(corpus, settings, pool)
    del corpus
    vectors = yield from factorizing.vectors_from_counts(words, counts, settings, pool)
    return replace(vectors, frequencies=frequencies)


def _from_table(request: Request, settings: PpmiSettings, pool: Pool) -> Generator[Event, None, Vectors]:
    table = read_table(request.sources[0], request.encoding)
    shape = f"{counted(len(table.words), 'word')} and {counted(len(table.contexts), 'context')}"
    yield Note(f"{request.sources[0].name}: a table of counts for {shape}")
    settings = replace(settings, dim=settings.dim or 0)
    vectors = yield from factorizing.vectors_from_counts(table.words, table.counts, settings, pool)
    return replace(vectors, settings={"raw": True, "table": True, "dim": vectors.settings.get("dim", 0)})
