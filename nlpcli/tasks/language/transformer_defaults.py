"""`defaults` for a Transformer. Its run's length and dropout are those of an LSTM with as many weights."""

import dataclasses

from nlpcli.nn.recipe import Recipe
from nlpcli.nn.transformer import DEFAULT_CONTEXT, DEFAULT_HEADS
from nlpcli.tasks.language import defaults
from nlpcli.tasks.language.corpus import Corpus
from nlpcli.tasks.language.lesson import Batches
from nlpcli.tasks.language.model import MAX_LAYERS, Architecture, LanguageModel
from nlpcli.tasks.request import Choices

_LEARNING_RATE = 0.005  # at a width of 128
_LARGE_VOCABULARY = 1000


def choose_architecture(corpus: Corpus, choices: Choices, vector_size: int | None) -> Architecture:
    tokens, heads = len(corpus.training), choices.heads or DEFAULT_HEADS
    width = 64 if tokens < 150_000 else 128 if tokens < 4e6 else 192
    hidden = choices.hidden or width + -width % (2 * heads)
    embedding = choices.embedding or vector_size or hidden
    tied = corpus.tokenizer.size >= _LARGE_VOCABULARY and embedding == hidden and not choices.freeze
    usual = Architecture(
        "transformer",
        embedding=embedding,
        hidden=hidden,
        layers=2 if tokens < 150_000 else 4,
        tied=tied,
        heads=heads,
        context=DEFAULT_CONTEXT,
    )
    architecture = choices.over(usual)
    return dataclasses.replace(architecture, dropout=choose_dropout(corpus, choices, architecture))


def choose_dropout(corpus: Corpus, choices: Choices, architecture: Architecture) -> float:
    return defaults.choose_dropout(corpus, choices, _as_lstm(architecture))


def choose_batch(corpus: Corpus, choices: Choices, architecture: Architecture) -> tuple[int, int]:
    return defaults.choose_batch(corpus, choices, architecture)


def choose_recipe(
    corpus: Corpus, choices: Choices, architecture: Architecture, batches: Batches, is_fine_tuning: bool
) -> Recipe:
    recipe = defaults.choose_recipe(corpus, choices, _as_lstm(architecture), batches, is_fine_tuning)
    if choices.optimizer == "sgd":
        return recipe
    rate = _LEARNING_RATE * (128 / architecture.hidden) ** 0.5 / (4 if is_fine_tuning else 1)
    return dataclasses.replace(recipe, learning_rate=rate, warm_up=20)


def share_out_weight_decay(model: LanguageModel) -> None:
    defaults.share_out_weight_decay(model)


def _as_lstm(architecture: Architecture) -> Architecture:
    """A block has 12 H² weights, and an LSTM's layer 8 H²."""
    layers = min(3 * architecture.layers // 2 + 1, MAX_LAYERS)
    return dataclasses.replace(architecture, model="lstm", layers=layers, heads=None, context=None)
