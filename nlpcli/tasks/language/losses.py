"""A model's loss on each token of many sequences, in bounded memory."""

import numpy as np

from nlpcli.core.arrays import Floats, Ints
from nlpcli.core.threads import Pool
from nlpcli.nn.layer import Pass
from nlpcli.nn.losses import cross_entropy
from nlpcli.tasks.language.model import LanguageModel

WORTH_COMPILING = 2000  # tokens

_BATCH = 16
_LONGEST_WINDOW = 128
_LOGITS_AT_ONCE = 1 << 23


def token_losses(model: LanguageModel, sequences: list[Ints], pool: Pool) -> list[Floats]:
    """For each sequence, read from a fresh state: the loss, in nats, on each token after its first."""
    by_length = sorted(range(len(sequences)), key=lambda number: -len(sequences[number]))
    compiled = sum(map(len, sequences)) >= WORTH_COMPILING
    batches = [by_length[first : first + _BATCH] for first in range(0, len(by_length), _BATCH)]
    results: dict[int, Floats] = {}

    def work(thread: int) -> None:
        run = Pass(compiled=compiled)
        for batch in batches[thread :: pool.size]:
            results.update(zip(batch, _batch_losses(model, [sequences[n] for n in batch], run), strict=True))

    pool.map(work, range(min(pool.size, len(batches))))
    return [results[number] for number in range(len(sequences))]


def _batch_losses(model: LanguageModel, longest_first: list[Ints], run: Pass) -> list[Floats]:
    lengths = np.array([len(ids) - 1 for ids in longest_first])
    window = min(max(_LOGITS_AT_ONCE // (len(lengths) * model.tokenizer.size), 1), _LONGEST_WINDOW)
    losses = [np.empty(length, np.float32) for length in lengths]
    state = None
    for start in range(0, lengths[0], window):
        unfinished = np.count_nonzero(lengths > start)
        tokens = np.zeros((min(window, lengths[0] - start) + 1, unfinished), np.int64)
        for row, ids in enumerate(longest_first[:unfinished]):
            piece = ids[start : start + len(tokens)]
            tokens[: len(piece), row] = piece
        with np.errstate(all="ignore"):  # a ruined model shows in the losses themselves
            logits, state = model.read(
                tokens[:-1], run.restart(), None if state is None else state[:, :, :unfinished]
            )
            found, _ = cross_entropy(logits, tokens[1:])
        for row in range(unfinished):
            losses[row][start : start + window] = found[: lengths[row] - start, row]
    return losses
