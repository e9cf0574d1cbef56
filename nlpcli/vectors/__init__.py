"""Word meaning: co-occurrence, PPMI, SVD, word2vec, queries and WordNet."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nlpcli.vectors.evaluation import evaluate
    from nlpcli.vectors.formats import load_vectors, save_vectors
    from nlpcli.vectors.jobs import make_vectors
    from nlpcli.vectors.queries import analogy, neighbors
    from nlpcli.vectors.settings import PpmiSettings, Word2VecSettings
    from nlpcli.vectors.space import Vectors

__all__ = [
    "PpmiSettings",
    "Vectors",
    "Word2VecSettings",
    "analogy",
    "evaluate",
    "load_vectors",
    "make_vectors",
    "neighbors",
    "save_vectors",
]


def __getattr__(name: str) -> object:
    """Imported on first use, so that a WordNet look-up does not wait for numpy."""
    for module in ("formats", "queries", "evaluation", "jobs") if name in __all__ else ():
        if found := getattr(import_module(f"{__name__}.{module}"), name, None):
            return found
    raise AttributeError(name)
