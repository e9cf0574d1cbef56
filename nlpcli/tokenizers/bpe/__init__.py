"""Byte-pair encoding. To learn how it works, read `learning.py` and then `merging.py`."""

from nlpcli.tokenizers.bpe.formats import load_tokenizer, save_tokenizer
from nlpcli.tokenizers.bpe.tokenizer import BytePairTokenizer

__all__ = ["BytePairTokenizer", "load_tokenizer", "save_tokenizer"]
