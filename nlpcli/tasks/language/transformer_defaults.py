"""`defaults` for a Transformer. What is not settled here is as for an LSTM with as many weights."""

import dataclasses

from nlpcli.nn.recipe import Recipe
from nlpcli.nn.transformer import DEFAULT_CONTEXT, DEFAULT_HEADS
from nlpcli.tasks.language import defaults
from nlpcli.tasks.language.corpus import Corpus
from nlpcli.tasks.language.lesson import Batches
from nlpcli.tasks.language.model import MAX_LAYERS, Architecture, LanguageModel
from nlpcli.tasks.request import Choices

_LEARNING_RATE = 0.005  # at a width of 128
_SHORT_TEXT, _LONG_TEXT = 150_000, 4_000_000  # tokens


def choose_architecture(corpus: Corpus, choices: Choices, vector_size: int | None) -> Architecture:
    """More than two layers repay their time only in a long run."""
    tokens, heads = len(corpus.training), choices.heads or DEFAULT_HEADS
    width = 64 if tokens < _SHORT_TEXT else 128
    hidden = choices.hidden or width + -width % (2 * heads)
    embedding = choices.embedding or vector_size or hidden
    usual = Architecture(
        "transformer",
        embedding=embedding,
        hidden=hidden,
        layers=2 if tokens < _LONG_TEXT else 4,
        tied=defaults.has_large_vocabulary(corpus) and embedding == hidden and not choices.freeze,
        heads=heads,
        context=DEFAULT_CONTEXT,
    )
    architecture = choices.over(usual)
    return dataclasses.replace(architecture, dropout=choose_dropout(corpus, choices, architecture))


def choose_dropout(corpus: Corpus, choices: Choices, architecture: Architecture) -> float:
    """A third of an LSTM's, since each block drops values twice more."""
    rate = defaults.choose_dropout(corpus, _completed(corpus, choices), _as_lstm(architecture))
    return rate if choices.dropout is not None else round(rate / 3, 2)


def choose_batch(corpus: Corpus, choices: Choices, architecture: Architecture) -> tuple[int, int]:
    return defaults.choose_batch(corpus, _completed(corpus, choices), architecture)


def choose_recipe(
    corpus: Corpus, choices: Choices, architecture: Architecture, batches: Batches, is_fine_tuning: bool
) -> Recipe:
    choices = _completed(corpus, choices)
    recipe = defaults.choose_recipe(corpus, choices, _as_lstm(architecture), batches, is_fine_tuning)
    if choices.optimizer == "sgd":
        return recipe
    rate = _LEARNING_RATE * (128 / architecture.hidden) ** 0.5 * min(3000 / recipe.steps, 1) ** 0.25
    return dataclasses.replace(recipe, learning_rate=rate / (4 if is_fine_tuning else 1), warm_up=20)


def share_out_weight_decay(model: LanguageModel) -> None:
    defaults.share_out_weight_decay(model)


def _completed(corpus: Corpus, choices: Choices) -> Choices:
    """A token costs more than in an LSTM, so a run on characters reads fewer, in smaller batches."""
    tokens = len(corpus.training)
    choices = dataclasses.replace(choices, batch=choices.batch or (16 if tokens < _SHORT_TEXT else 32))
    has_length = choices.epochs or choices.steps or choices.time
    if has_length or tokens >= _LONG_TEXT or defaults.has_large_vocabulary(corpus):
        return choices
    return dataclasses.replace(choices, epochs=min(max(1_000_000 / tokens, 1), 12))


def _as_lstm(architecture: Architecture) -> Architecture:
    """A block has 12 H² weights, and an LSTM's layer 8 H²."""
    layers = min(3 * architecture.layers // 2 + 1, MAX_LAYERS)
    return dataclasses.replace(architecture, model="lstm", layers=layers, heads=None, context=None)
