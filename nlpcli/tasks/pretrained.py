"""Starting a word model's embeddings from vectors made elsewhere."""

from pathlib import Path

import numpy as np

from nlpcli.core.arrays import Floats
from nlpcli.core.errors import NlpcliError
from nlpcli.nn.embedding import Embedding
from nlpcli.tokenizers.base import Tokenizer


class Pretrained:
    """The vectors of a tokenizer's tokens."""

    def __init__(self, path: Path, tokenizer: Tokenizer) -> None:
        from nlpcli.vectors import load_vectors

        if tokenizer.unit != "word":
            raise NlpcliError("--vectors holds words, so it needs --tokenizer word or whitespace")
        tokens = [tokenizer.token(token_id) for token_id in range(tokenizer.size)]
        self._rows: Floats
        self._rows, self._found = load_vectors(path).embedding_rows(tokens)
        if not self._rows[self._found].any():
            raise NlpcliError(f"{path}: has a vector for none of the words in the text")
        self.size = self._rows.shape[1]
        self.note = f"{path} has vectors for {self._found.sum():,} of {tokenizer.size:,} words"

    def copy_into(self, embedding: Embedding, freeze: bool) -> None:
        """The vectors stay as they are, and words without one get random values of the same size."""
        table, known = embedding.weight.value, self._rows[self._found]
        if table.shape[1] != self.size:
            raise NlpcliError(f"the vectors have {self.size} dimensions, so --embedding must be {self.size}")
        table *= np.sqrt(np.square(known).mean() / np.square(table).mean())
        table[self._found] = known
        embedding.weight.frozen = freeze
