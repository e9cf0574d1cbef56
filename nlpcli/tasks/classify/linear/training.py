"""Training naive Bayes, or logistic regression on all rows at once.

Either is fitted twice: without the held-out rows, to measure and calibrate it, and then with them.
"""

import time
from collections.abc import Generator

import numpy as np

from nlpcli.core.arrays import Floats, Ints
from nlpcli.core.errors import NlpcliError
from nlpcli.core.events import Control, Event, Note, Progress, Sample, Started, Step, Validation
from nlpcli.core.limits import require_memory
from nlpcli.core.threads import Pool
from nlpcli.core.wording import counted, short_count
from nlpcli.tasks.classify.dataset import Dataset
from nlpcli.tasks.classify.linear.designed import read_lexicon
from nlpcli.tasks.classify.linear.features import Features, Matrix
from nlpcli.tasks.classify.linear.full_batch import FullBatch
from nlpcli.tasks.classify.linear.logistic import log_loss
from nlpcli.tasks.classify.linear.model import LinearClassifier, as_logits
from nlpcli.tasks.classify.linear.naive_bayes import naive_bayes
from nlpcli.tasks.classify.settings import DESIGNED, FAMILIES, TITLES
from nlpcli.tasks.classify.tokens import bare_tokenizer, folded_types, tokenize
from nlpcli.tasks.request import Choices, Request

MOST_FEATURES = 1 << 21
MOST_WEIGHTS = 1 << 24

_RICH_FEATURES = "words,bigrams,skipgrams,shapes,openers,chars"
_PENALTY = 0.03
_MOST_STEPS = 100
_STEPS_BETWEEN_VALIDATIONS = 5


def train_linear(
    request: Request, data: Dataset, control: Control
) -> Generator[Event, None, tuple[LinearClassifier, str, dict[str, float]]]:
    """A job whose value is the model, a verdict on it, and its measures."""
    choices, own_rows = request.choices, np.arange(len(data.examples.texts))
    with Pool(request.threads) as pool:
        model, X = yield from untrained(request, data, pool, own_rows)
        if len(own_rows) < len(data.texts):
            X = model.matrix_of(data.texts)
        yield Note(f"{title_of(model)}, {short_count(model.parameter_count())} parameters")
        yield Started(title_of(model), "rows", data.baselines())
        fit = (
            _Counting(model, X, data, choices)
            if model.kind == "nb"
            else _Searching(model, X, data, choices, pool, control)
        )
        logits = yield from fit.first()
        verdict, metrics = data.conclude(model, logits, choices.calibrate is not False)
        yield from fit.final(own_rows)
    if control.wants_samples:
        yield Sample(len(model.history.training), data.glimpse(model))
    is_refitted = len(own_rows) > len(data.training)
    return model, verdict + (f"; then refitted on all {len(own_rows):,} rows" if is_refitted else ""), metrics


def untrained(
    request: Request, data: Dataset, pool: Pool, rows: Ints
) -> Generator[Event, None, tuple[LinearClassifier, Matrix]]:
    """A model with the features of these rows and weights of zero, and the rows' X."""
    choices, K = request.choices, len(data.label_counts)
    kind, families = choices.model or "logreg", _families(choices)
    lexicons = tuple(read_lexicon(name, request.encoding) for name in choices.lexicons)
    if DESIGNED in families and not lexicons:
        yield Note(
            "the designed features count no lexicon; "
            "give one of positive and one of negative words with --lexicon"
        )
    tokenizer = bare_tokenizer(choices.tokenizer, choices.lower, choices.pattern)
    yield Progress("finding features", 0, len(rows), "rows")
    tokens = tokenize([data.texts[row] for row in rows.tolist()], tokenizer)
    needed = len(tokens.ids) * (60 + 8 * len(families)) + len(data.texts) * K * 200
    require_memory(needed, f"{counted(len(rows), 'row')} with {K:,} labels", "train on a part of them")
    most = min(MOST_FEATURES, MOST_WEIGHTS // K)
    plain = Features(families, kind == "logreg" and choices.optimizer is None, lexicons)
    features, X = plain.learn(tokens, folded_types(tokens, tokenizer), most, choices.min_count or 1, pool)
    if not any(map(features.width, families)):
        raise NlpcliError(f"--min-count {choices.min_count or 1} leaves no features; lower it")
    return LinearClassifier(kind, tokenizer, data.label_counts, features), X


def title_of(model: LinearClassifier) -> str:
    return f"{TITLES[model.kind]} on {', '.join(model.features.families)}"


def _families(choices: Choices) -> tuple[str, ...]:
    usual = "words,bigrams" if choices.model == "nb" else "words" if choices.optimizer else _RICH_FEATURES
    asked = choices.features or usual + (f",{DESIGNED}" if choices.lexicon else "")
    names = {name.strip() for name in asked.split(",")}
    if unknown := names.difference(FAMILIES):
        raise NlpcliError(f'--features: "{min(unknown)}" is not one; choose from {", ".join(FAMILIES)}')
    if choices.lexicon and DESIGNED not in names:
        raise NlpcliError(f"--lexicon is one of the designed features; add {DESIGNED} to --features")
    return tuple(family for family in FAMILIES if family in names)


class _Fit:
    def __init__(self, model: LinearClassifier, X: Matrix, data: Dataset, choices: Choices) -> None:
        self.model, self.X, self.data, self.choices = model, X, data, choices
        self.began = time.perf_counter()

    def stepped(self, step: int, loss: float, done: float) -> Step:
        seen, seconds = step * len(self.data.training), time.perf_counter() - self.began
        self.model.history.training.append((seen, loss))
        return Step(step, seen, loss, done, seen / seconds, seconds * (1 - done) / done)

    def validated(self, step: int, logits: Floats) -> Validation:
        seen, loss, earlier = (
            step * len(self.data.training),
            self.data.loss(logits),
            self.model.history.validation,
        )
        is_best = all(loss < before for _, before in earlier)
        earlier.append((seen, loss))
        return Validation(step, seen, loss, is_best, {"accuracy": self.data.accuracy(logits)})


class _Counting(_Fit):
    def first(self) -> Generator[Event, None, Floats]:
        """Fit the training rows, and give the logits of the judged ones."""
        data = self.data
        self._count(data.training)
        scores = self.model.scores(self.X)
        losses, _ = log_loss(scores[data.training], data.targets[data.training])
        yield self.stepped(1, float(np.average(losses, weights=data.weights[data.training])), 1.0)
        logits = as_logits(scores[data.judged])
        yield self.validated(1, logits)
        return logits

    def final(self, rows: Ints) -> Generator[Event, None, None]:
        if len(rows) > len(self.data.training):
            yield Progress("refitting on all rows", 0)
            self._count(rows)

    def _count(self, rows: Ints) -> None:
        self.model.set_weights(
            *naive_bayes(self.X, self.data.weights_by_label(rows), self.choices.smoothing or 1.0)
        )


class _Searching(_Fit):
    def __init__(
        self,
        model: LinearClassifier,
        X: Matrix,
        data: Dataset,
        choices: Choices,
        pool: Pool,
        control: Control,
    ) -> None:
        super().__init__(model, X, data, choices)
        self.control = control
        self.most_steps = choices.steps or int(np.ceil(choices.epochs or _MOST_STEPS))  # each reads every row
        self.search = FullBatch(X, data.targets, 1 / (choices.penalty or _PENALTY), pool)

    def first(self) -> Generator[Event, None, Floats]:
        step = 0
        for step, done in self._steps(self.data.training, share_of_time=0.6):
            yield self.stepped(step, self.search.mean_loss, done)
            if step % _STEPS_BETWEEN_VALIDATIONS == 0:
                yield self.validated(step, self._logits())
        if step == 0 or step % _STEPS_BETWEEN_VALIDATIONS:
            yield self.validated(step, self._logits())
        return self._logits()

    def final(self, rows: Ints) -> Generator[Event, None, None]:
        if len(rows) > len(self.data.training):
            for step, _ in self._steps(rows, share_of_time=1):
                yield Progress("refitting on all rows", step, None, "steps")
        self.model.set_weights(*self.search.solution())

    def _logits(self) -> Floats:
        return as_logits(self.search.scores[self.data.judged].astype(float))

    def _steps(self, rows: Ints, share_of_time: float) -> Generator[tuple[int, float], None, None]:
        """Each step's number, and a guess at the share of the search that is over."""
        seconds = self.choices.time or np.inf
        for step, settled in enumerate(self.search.steps(self.data.weights_by_label(rows)), 1):
            done = max(
                settled,
                step / self.most_steps,
                (time.perf_counter() - self.began) / (share_of_time * seconds),
            )
            yield step, min(done, 1)
            if done >= 1 or self.control.finish_now:
                return
