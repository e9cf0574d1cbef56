"""WordNet 3.0: meaning as people wrote it down, read straight from its database files."""

from nlpcli.vectors.wordnet.database import Synset
from nlpcli.vectors.wordnet.relations import Sense, WordNet

__all__ = ["Sense", "Synset", "WordNet"]
