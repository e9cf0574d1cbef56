"""Beam search: keep the K likeliest beginnings of each target, and extend them a token at a time.

With K = 1 it is greedy decoding. Several sources are searched side by side.
"""

from typing import NamedTuple

import numpy as np

from nlpcli.core.arrays import Floats, Ints
from nlpcli.nn.layer import Pass
from nlpcli.tasks.seq2seq.model import Translator
from nlpcli.tasks.seq2seq.network import Memory
from nlpcli.tasks.seq2seq.sequences import MAX_TOKENS


class Guess(NamedTuple):
    ids: list[int]  # without the end
    focus: list[int]  # for each token, the most attended place in the source; an unknown word if any
    log_probability: float
    has_ended: bool  # or else it ran into the limit

    @property
    def merit(self) -> tuple[bool, float]:
        """Every token costs probability, so guesses are compared by the token, or short ones would win."""
        return self.has_ended, self.log_probability / (len(self.ids) + 1)


def step_limits(model: Translator, source_lengths: Ints) -> Ints:
    """Where decoding gives up, so that it always ends."""
    limits: Ints = np.minimum(2 * np.maximum(source_lengths, model.longest_target), MAX_TOKENS + 1)
    return limits


def beam_search(model: Translator, ids: Ints, lengths: Ints, K: int, run: Pass) -> list[list[Guess]]:
    """For each source in ids (S, B): up to K guesses, the best first."""
    end, limits = model.target.line_end_id, step_limits(model, lengths)
    memory, _ = model.encoder.forward(ids, lengths, run.restart())
    memory, state = Memory._make(part.copy() for part in memory), memory.summary[:, :, None]
    sources = np.arange(len(lengths))  # those still being searched
    is_unknown = (ids == model.source.unknown_id).T[..., None]
    results: list[list[Guess]] = [[] for _ in sources]
    # Arrays are (k, B): the first step has one guess for each source, and later ones have K.
    scores, tokens = np.zeros((1, len(sources)), np.float32), np.full((1, len(sources)), end)
    has_ended, paths = np.zeros(tokens.shape, bool), np.zeros((*tokens.shape, 0, 2), np.int32)

    while len(sources):
        (k, B), step = tokens.shape, paths.shape[2]
        flat_state = state.reshape(*state.shape[:2], k * B, -1)
        decoded, _ = model.decoder.forward(tokens.reshape(1, -1), memory, flat_state, run.restart())
        logits = decoded.logits.reshape(k, B, -1)
        if step == 0:
            logits[..., end] = -np.inf  # no target is empty
        choices, gains = _likeliest(logits, K)
        # A guess that has ended stays in the beam, at no further cost.
        choices[:, has_ended], gains[:, has_ended], gains[0, has_ended] = end, -np.inf, 0

        totals, columns = (scores + gains).reshape(-1, B), np.arange(B)
        best = np.argsort(-totals, axis=0, kind="stable")[:K]
        scores, tokens, parents = totals[best, columns], choices.reshape(-1, B)[best, columns], best % k
        weights = np.zeros((B, 1, k)) if decoded.weights is None else decoded.weights
        focus = (weights + is_unknown[sources]).argmax(axis=1)
        last = np.stack([tokens, focus[columns, parents]], axis=-1)
        paths = np.concatenate([paths[parents, columns], last[:, :, None]], axis=2)
        state = decoded.state.reshape(*state.shape[:2], k, B, -1)[:, :, parents, columns]
        has_ended = (tokens == end) | np.isinf(scores)

        is_done = has_ended.all(axis=0) | (step + 1 >= limits[sources])
        if is_done.any():
            for column in np.flatnonzero(is_done):
                results[sources[column]] = _guesses(paths[:, column], scores[:, column], end)
            rest = ~is_done
            scores, tokens, paths = scores[:, rest], tokens[:, rest], paths[:, rest]
            has_ended, sources, state = has_ended[:, rest], sources[rest], state[:, :, :, rest]
            memory = memory._replace(states=memory.states[:, rest], lengths=memory.lengths[rest])
    return results


def _likeliest(logits: Floats, count: int) -> tuple[Ints, Floats]:
    """The `count` likeliest tokens of each row, on a new first axis, and their log probabilities."""
    rows = logits.reshape(-1, logits.shape[-1])
    each_row, count = np.arange(len(rows)), min(count, rows.shape[1])
    tokens, found = np.empty((count, len(rows)), np.int64), np.empty((count, len(rows)), rows.dtype)
    for rank in range(count):  # for so few, several times faster than partitioning
        tokens[rank] = rows.argmax(axis=1)
        found[rank] = rows[each_row, tokens[rank]]
        rows[each_row, tokens[rank]] = -np.inf
    rows -= found[0, :, None]
    found = found - found[0]
    found -= np.log(np.exp(rows, out=rows).sum(axis=1) + np.exp(found).sum(axis=0))
    return tokens.reshape(count, *logits.shape[:-1]), found.reshape(count, *logits.shape[:-1])


def _guesses(paths: Ints, scores: Floats, end: int) -> list[Guess]:
    guesses = []
    for (ids, focus), score in zip(paths.swapaxes(1, 2).tolist(), scores.tolist(), strict=True):
        length = ids.index(end) if end in ids else len(ids)
        if score > -np.inf:
            guesses.append(Guess(ids[:length], focus[:length], score, length < len(ids)))
    return sorted(guesses, key=lambda guess: guess.merit, reverse=True)
