"""Logistic regression fitted on all rows at once, which is far quicker than SGD and needs no learning rate.

It minimizes  Σᵢ Lᵢ + Σⱼ (wⱼ / sⱼ)² / 2C.  A feature with a large sⱼ is free to take a large weight.

Each gradient, Σ (ŷ − y) x, is a sum of rows of X, so w is one too: w = s² ⊙ Xᵀa, with a number in `a` for
each text. Texts are much fewer than features, so the search holds each vector as `a`, stacked with the
scores z = X·w that it gives. The dot product of two such vectors is then a·z′.
"""

import functools
import math
import operator
from collections.abc import Iterator

import numpy as np

from nlpcli.core.arrays import Floats, Ints
from nlpcli.core.threads import Pool
from nlpcli.tasks.classify.linear.features import Matrix
from nlpcli.tasks.classify.linear.lbfgs import lbfgs
from nlpcli.tasks.classify.linear.logistic import log_loss
from nlpcli.tasks.classify.linear.naive_bayes import log_count_ratios, relative
from nlpcli.tasks.classify.settings import CHARACTERS, DESIGNED

# These were chosen by cross-validation on training sets of reviews, questions and definitions.
_FAMILY_SCALES = {CHARACTERS: 0.35, "skipgrams": 0.6, "trigrams": 0.6, "openers": 0.8}
_LEAST_SCALE = 0.2
_COMMON = 0.015  # occurrences in each text
_BIAS_SCALE = 0.15
_STEPS_COMPARED, _SETTLED = 3, 0.03  # the search is over when so many steps gain less than this share


class FullBatch:
    def __init__(self, X: Matrix, targets: Ints, C: float, pool: Pool) -> None:
        self.X, self.targets, self.C, self.pool = X, targets, C, pool
        labels = int(targets.max()) + 1
        self.a = self.scores = np.zeros((len(targets), 1 if labels == 2 else labels), np.float32)
        self.mean_loss = 0.0

    def steps(self, Y: Floats) -> Iterator[float]:
        """Improve `a`, from wherever it stands, and yield how nearly the loss has settled, up to 1.

        `Y` (N, K) has each row's weight under its label. A held-out row has none, and still gets its scores.
        """
        self.weights = Y.sum(axis=1)
        self._prior = relative(np.log(Y.sum(axis=0)))  # b is pulled toward this, as w is toward zero
        scales = self.pool.map(lambda family: feature_scales(self.X, family, Y) ** 2, self.X.blocks)
        self._squared_scales = dict(zip(self.X.blocks, scales, strict=True))
        self.scores = self.scores if self.a.any() else self.a + self._prior
        losses, settled = [], 0.01
        for point, loss in lbfgs(self._with_scores(self.a), self._loss, self._gradient, _dot):
            self.a, self.scores = point[0], point[1] + self._prior
            losses.append(loss)
            if len(losses) > _STEPS_COMPARED:
                gain = 1 - loss / losses[-1 - _STEPS_COMPARED]
                settled = max(settled, math.log(max(gain, _SETTLED)) / math.log(_SETTLED))
            yield settled

    def solution(self) -> tuple[dict[str, Floats], Floats]:
        """w and b."""
        return {family: self._w(family, self.a) for family in self.X.blocks}, _b(self.a) + self._prior

    def _loss(self, point: Floats) -> float:
        losses, self._errors = log_loss(point[1] + self._prior, self.targets)
        total = float(losses @ self.weights)
        self.mean_loss = total / float(self.weights.sum())
        return total + _dot(point, point) / (2 * self.C)

    def _gradient(self, point: Floats) -> Floats:
        """∂L/∂w = Σ (ŷ − y) x, and w / C from the penalty."""
        return self._with_scores(self._errors * self.weights[:, None] + point[0] / self.C)

    def _with_scores(self, a: Floats) -> Floats:
        def scores(family: str) -> Floats:
            z = self.X.blocks[family].times(self._w(family, a), np.float32)
            return np.multiply(z, self.X.scales(family), out=z)

        z = functools.reduce(operator.iadd, self.pool.map(scores, self.X.blocks))
        return np.stack([a, z + _b(a)], dtype=np.float32)

    def _w(self, family: str, a: Floats) -> Floats:
        w = self.X.blocks[family].transposed_times(self.X.scales(family) * a)
        w *= self._squared_scales[family]
        return w


def _b(a: Floats) -> Floats:
    return np.asarray(_BIAS_SCALE**2 * (np.ones(len(a), a.dtype) @ a))


def _dot(u: Floats, v: Floats) -> float:
    return float(np.vdot(u[0], v[1]))


def feature_scales(X: Matrix, family: str, Y: Floats) -> Floats:
    """s, for one block: large where naive Bayes finds a feature telling, and small for a very common one."""
    block = X.blocks[family]
    if family == DESIGNED:
        values = block.times(np.eye(block.width))
        return np.asarray(_BIAS_SCALE / np.sqrt((values**2).mean(axis=0) + 1e-3))[:, None]
    counts = block.transposed_times(Y * (X.row_scales / X.row_scales.mean()))
    ratios = np.abs(log_count_ratios(counts))[:, 1 if Y.shape[1] == 2 else 0 :]
    # A feature in most texts would make the loss steep in its direction, and the search three times as long.
    per_text = counts @ np.full((Y.shape[1], 1), 1 / Y.sum(), np.float32)
    return np.asarray(
        (ratios + _LEAST_SCALE) * (_FAMILY_SCALES.get(family, 1) / np.sqrt(1 + per_text / _COMMON))
    )
