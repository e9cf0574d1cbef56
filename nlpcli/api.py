"""The Python API. What is named here stays as it is; the modules behind it may change. See docs/python.md."""

from nlpcli.core.errors import NlpcliError
from nlpcli.core.events import Control, Event, Finished, Note, Progress, Started, Step, Validation
from nlpcli.files.sources import text_source
from nlpcli.tasks.artefacts import load_artefact as load
from nlpcli.tasks.language.evaluation import evaluate as evaluate_language_model
from nlpcli.tasks.language.evaluation import score
from nlpcli.tasks.language.generation import Sampling, complete, generate
from nlpcli.tasks.language.model import LanguageModel
from nlpcli.tasks.training import train, training

__all__ = [
    "Control", "Event", "Finished", "LanguageModel", "NlpcliError", "Note", "Progress", "Sampling", "Started",
    "Step", "Validation", "complete", "evaluate_language_model", "generate", "load", "score", "text_source",
    "train", "training",
]  # fmt: skip
