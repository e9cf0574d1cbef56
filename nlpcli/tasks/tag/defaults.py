"""Settings that suit the encoder and the amount of data, for whatever the user did not choose."""

from nlpcli.nn.recipe import Recipe
from nlpcli.tasks.request import Choices
from nlpcli.tasks.tag.encoders import Architecture

MOST_FEATURES = 200_000

_ARCHITECTURES = {
    "cnn": Architecture("cnn", hidden=128, layers=2),
    "transformer": Architecture("transformer", hidden=64, layers=2),
}
_LEARNING_RATES = {"rnn": 0.004, "cnn": 0.004, "transformer": 0.004}


def choose_architecture(choices: Choices) -> Architecture:
    return choices.over(_ARCHITECTURES.get(choices.model or "", Architecture()))


def choose_batch(sentences: int, choices: Choices) -> int:
    return min(choices.batch or 32, sentences)


def choose_recipe(architecture: Architecture, epoch_steps: int) -> Recipe:
    return Recipe(
        max(6 * epoch_steps, 300),
        learning_rate=_LEARNING_RATES.get(architecture.model, 0.01),
        warm_up=30,
        weight_decay=0.1,
    )
