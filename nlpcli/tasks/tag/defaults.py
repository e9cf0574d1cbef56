"""Settings that suit the encoder and the amount of data, for whatever the user did not choose."""

import dataclasses
import math

from nlpcli.nn.recipe import Recipe
from nlpcli.tasks.request import Choices
from nlpcli.tasks.tag.encoders import Architecture

MOST_FEATURES = 200_000
# Updating every row at each step is more accurate, since rare rows go on moving and decaying. In a larger
# table it would take most of the time, so only the rows that a batch used are updated.
LARGEST_EAGER_TABLE = 5_000_000  # values

_ARCHITECTURES = {
    "cnn": Architecture("cnn", hidden=128, layers=2),
    "transformer": Architecture("transformer", hidden=64, layers=2),
}
_LEARNING_RATES = {"lstm": 0.01, "gru": 0.01, "rnn": 0.004, "cnn": 0.004, "transformer": 0.004}
_FEW_TOKENS = 100_000
_MANY_SENTENCES = 8_000
_FEWEST_EPOCHS, _MOST_EPOCHS, _FEWEST_STEPS = 3, 10, 300


def choose_architecture(tokens: int, choices: Choices) -> Architecture:
    usual = _ARCHITECTURES.get(choices.model or "", Architecture())
    return choices.over(dataclasses.replace(usual, dropout=0.5 if tokens < _FEW_TOKENS else 0.3))


def choose_batch(sentences: int, choices: Choices) -> int:
    return min(choices.batch or (64 if sentences >= _MANY_SENTENCES else 32), sentences)


def choose_recipe(architecture: Architecture, tokens: int, epoch_steps: int) -> Recipe:
    epochs = max(_MOST_EPOCHS * min(_FEW_TOKENS / tokens, 1) ** 0.5, _FEWEST_EPOCHS)
    steps = max(math.ceil(epochs * epoch_steps), _FEWEST_STEPS)
    return Recipe(steps, learning_rate=_LEARNING_RATES[architecture.model], warm_up=30, weight_decay=0.15)
