"""Settings that suit the amount of text, for whatever the user did not choose."""

import math

from nlpcli.core.threads import default_threads
from nlpcli.nn.recipe import Recipe
from nlpcli.tasks.language.corpus import Corpus
from nlpcli.tasks.language.model import Architecture
from nlpcli.tasks.request import Choices


def choose_architecture(corpus: Corpus, choices: Choices, vector_size: int | None) -> Architecture:
    return choices.over(Architecture())


def choose_batch(corpus: Corpus, choices: Choices) -> tuple[int, int]:
    window = min(choices.window or 32, len(corpus.training))
    return min(choices.batch or 32, math.ceil(len(corpus.training) / window)), window


def choose_recipe(
    corpus: Corpus,
    choices: Choices,
    architecture: Architecture,
    batch: int,
    epoch_steps: int,
    threads: int | None,
    is_fine_tuning: bool,
) -> Recipe:
    steps = math.ceil((choices.epochs or 3) * epoch_steps) if choices.epochs else max(3 * epoch_steps, 200)
    recipe = Recipe(
        steps,
        choices.time,
        learning_rate=0.02,
        weight_decay=0.1,
        validations=15,
        parts=min(threads or default_threads(4), batch),
    )
    return choices.over(recipe)
