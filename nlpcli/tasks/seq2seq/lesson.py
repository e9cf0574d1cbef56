"""Teaching a translator: each target token is predicted from the source and the true tokens before it."""

import math

import numpy as np

from nlpcli.core.arrays import Ints
from nlpcli.core.threads import Pool
from nlpcli.nn.layer import Pass
from nlpcli.nn.lesson import Lesson, Outcome, Share
from nlpcli.nn.losses import cross_entropy
from nlpcli.tasks.batches import Batches, alike_in_length
from nlpcli.tasks.seq2seq.dataset import Encoded
from nlpcli.tasks.seq2seq.evaluation import evaluate_pairs
from nlpcli.tasks.seq2seq.model import Translator
from nlpcli.tasks.seq2seq.pairs import Pair, places_of
from nlpcli.tasks.seq2seq.translation import translations

POSITIONS_AT_ONCE = 2048  # of sources and targets together

_PAIRS_SHOWN = 4


class Translating(Lesson):
    network: Translator

    def __init__(self, model: Translator, training: Encoded, batches: Batches, held_out: list[Pair]) -> None:
        self.network, self.training, self.batches = model, training, batches
        self.held_out, self.held_out_ids = held_out, Encoded.of(held_out, model)
        self.chance_loss = math.log(model.target.size)

    def learn(self, share: Share, run: Pass) -> Outcome:
        data, rows = self.training, self.batches.at(share)
        loss, tokens = 0.0, 0
        for group in alike_in_length(self.batches.lengths[rows], POSITIONS_AT_ONCE):
            decoded, wanted, backward = self.network.forward(*data.padded(rows[group]), run)
            losses, d_logits = cross_entropy(decoded.logits, wanted)
            backward(d_logits)
            loss, tokens = loss + float(losses.sum()), tokens + len(wanted)
        return Outcome(loss, tokens)

    def validate(self, pool: Pool) -> tuple[float, dict[str, float]]:
        data = self.held_out_ids
        groups = list(alike_in_length(data.lengths, POSITIONS_AT_ONCE))

        def measure(share: list[Ints]) -> tuple[float, int]:
            run, loss, right = Pass(compiled=True), 0.0, 0
            for rows in share:
                with np.errstate(all="ignore"):  # a ruined model shows in the loss itself
                    decoded, wanted, _ = self.network.forward(*data.padded(rows), run.restart())
                    right += int(np.count_nonzero(decoded.logits.argmax(axis=1) == wanted))
                    loss += float(cross_entropy(decoded.logits, wanted)[0].sum())
            return loss, right

        sums = pool.map(measure, [groups[first :: pool.size] for first in range(pool.size)])
        loss, accuracy = (np.sum(sums, axis=0) / data.targets.lengths.sum()).tolist()
        if not math.isfinite(loss):
            return loss, {}
        greedy = evaluate_pairs(self.network, [self.held_out], pool, beam=1)
        return loss, {"token_accuracy": accuracy, "exact_match": greedy.exact_match, "bleu": greedy.bleu}

    def badness(self, loss: float, metrics: dict[str, float]) -> float:
        """The loss rises as a model grows too sure of itself, while its outputs still improve."""
        return 0.01 * loss - metrics["token_accuracy"]

    def sample(self) -> str:
        pairs = self.held_out[:: max(len(self.held_out) // _PAIRS_SHOWN, 1)][:_PAIRS_SHOWN]
        with Pool(1, limit_blas=False) as pool:
            found = translations(self.network, [pair.source for pair in pairs], 1, pool, places_of(pairs))
        shown = zip(pairs, found, strict=True)
        return "\n".join(f"{pair.source}  →  {each.text}" for pair, ranked in shown for each in ranked)
