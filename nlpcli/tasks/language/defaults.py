"""Settings that suit the amount of text, for whatever the user did not choose."""

import dataclasses
import math

import numpy as np

from nlpcli.nn.recipe import Recipe
from nlpcli.tasks.language.corpus import Corpus
from nlpcli.tasks.language.evaluation import SAMPLED_TOKENS
from nlpcli.tasks.language.lesson import Batches
from nlpcli.tasks.language.model import Architecture, LanguageModel
from nlpcli.tasks.request import Choices

_LARGE_VOCABULARY = 1000  # from here on, the output layer is most of the work and of the weights
_MULTIPLICATIONS_A_SECOND = 5e10  # weights times tokens; only to size a model for --time
_MOST_MULTIPLICATIONS = 1.6e13  # a default run ends within minutes, however long the text
_FEWEST_STEPS = 150
_LEARNING_RATES = {"lstm": 0.02, "gru": 0.016, "rnn": 0.005}


def choose_architecture(corpus: Corpus, choices: Choices, vector_size: int | None) -> Architecture:
    is_large = has_large_vocabulary(corpus)
    tokens = len(corpus.training)
    if choices.time is not None:  # a short run cannot fill a large model, however long the text
        tokens = min(tokens, max(int(choices.time * 40_000), 10_000))
    hidden = 64 if tokens < 10_000 else 128 if tokens < 150_000 else 256 if tokens < 4e6 or is_large else 384
    embedding = choices.embedding or vector_size
    tied = choices.tied
    if tied is None:
        tied = is_large and not choices.freeze and embedding in (None, choices.hidden or hidden)
    hidden = choices.hidden or (embedding if tied and embedding else hidden)
    embedding = embedding or (hidden if tied else min(hidden, 128 if is_large else 64))
    architecture = choices.over(Architecture(embedding=embedding, hidden=hidden, tied=tied))
    return dataclasses.replace(architecture, dropout=choose_dropout(corpus, choices, architecture))


def choose_dropout(corpus: Corpus, choices: Choices, architecture: Architecture) -> float:
    """More, the more often a run will see each token, and the more weights it has to memorize them with."""
    if choices.dropout is not None or corpus.held_out is corpus.training:
        return choices.dropout or 0.0
    epochs = _planned_tokens(corpus, choices, architecture) / len(corpus.training)
    if has_large_vocabulary(corpus) or corpus.tokenizer.unit != "character":
        return round(_along(epochs, {1: 0, 3: 0.2, 8: 0.35, 20: 0.5}), 2)
    spare = _weights(corpus, architecture) / len(corpus.training)
    return round(_along(epochs * spare, {1.5: 0, 6: 0.12, 50: 0.3}), 2)


def choose_batch(corpus: Corpus, choices: Choices, architecture: Architecture) -> tuple[int, int]:
    """Rows and window. A short text gets small batches, so that it still makes many steps."""
    tokens = len(corpus.training)
    window = min(choices.window or 32, tokens)
    is_small = tokens < 600_000 or has_large_vocabulary(corpus)
    batch = choices.batch or (16 if tokens < 150_000 else 32 if is_small else 64)
    return min(batch, math.ceil(tokens / window)), window


def choose_recipe(
    corpus: Corpus, choices: Choices, architecture: Architecture, batches: Batches, is_fine_tuning: bool
) -> Recipe:
    step_tokens = batches.batch * batches.window
    planned = _planned_tokens(corpus, choices, architecture)
    steps = max(math.ceil(planned / step_tokens), _FEWEST_STEPS)
    rate = _LEARNING_RATES[architecture.model] * min(256 / architecture.hidden, 1) ** 0.5
    rate *= min(3000 / steps, 1) ** 0.25
    weight_decay = 0.12
    if has_large_vocabulary(corpus):
        rate *= _along(steps, {200: 1, 3000: 0.4})
        weight_decay = _along(steps, {200: 0.5, 3000: weight_decay})
    if choices.optimizer == "sgd":
        rate, weight_decay = 1.0, 0.0
    # Together, validations should stay a small part of the run, though a curve needs a few.
    validated = min(len(corpus.held_out), SAMPLED_TOKENS)
    validations = int(np.clip(steps * step_tokens / (7 * validated), np.clip(planned / validated, 1, 4), 20))
    return Recipe(
        steps,
        optimizer="shampoo",
        learning_rate=rate / (4 if is_fine_tuning else 1),
        schedule="triangle",
        weight_decay=weight_decay,
        validations=validations,
    )


def share_out_weight_decay(model: LanguageModel) -> None:
    """With few tokens to tell apart, the layers that face them have too few weights to overfit."""
    for parameter in model.parameters().values():
        is_spared = not parameter.reads_state and model.tokenizer.size < _LARGE_VOCABULARY
        parameter.decay = 0.15 if is_spared else 1.0


def _planned_tokens(corpus: Corpus, choices: Choices, architecture: Architecture) -> float:
    """How many tokens the run will read in all."""
    tokens, weights = len(corpus.training), _weights(corpus, architecture)
    if choices.steps is not None:
        return choices.steps * math.prod(choose_batch(corpus, choices, architecture))
    if choices.time is not None:
        return choices.time * _MULTIPLICATIONS_A_SECOND / weights
    if choices.epochs is not None:
        return choices.epochs * tokens
    if has_large_vocabulary(corpus):
        return min(6 * tokens, _MOST_MULTIPLICATIONS / weights)
    epochs = _along(tokens, {1e4: 16, 1e5: 10, 1e6: 2.8, 1e7: 1})
    return min(epochs * tokens, _MOST_MULTIPLICATIONS / 2 / weights)


def _weights(corpus: Corpus, architecture: Architecture) -> int:
    """About how many weights each token is multiplied by."""
    H = architecture.hidden
    return 4 * H * H * (2 * architecture.layers - 1) + H * corpus.tokenizer.size


def has_large_vocabulary(corpus: Corpus) -> bool:
    return corpus.tokenizer.size >= _LARGE_VOCABULARY


def _along(x: float, points: dict[float, float]) -> float:
    """Interpolate between points, on a log scale of x."""
    return float(np.interp(math.log(x), np.log(list(points)), list(points.values())))
