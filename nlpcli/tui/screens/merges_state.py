"""What the merge screen shows, apart from how: a tokenizer, a sentence, and a text to measure it on."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from nlpcli.core.arrays import Floats, Ints
from nlpcli.tokenizers.bpe import BytePairTokenizer
from nlpcli.tokenizers.bpe.tracing import Trace, words_of
from nlpcli.tokenizers.bpe.training import FEW_WORDS, Request

LONGEST_SENTENCE = 500
ANY_SENTENCE = "Tokenizers break unfamiliar words into familiar pieces."


@dataclass(frozen=True)
class Sample:
    """Words with their counts: those of a piped or named `text`, or all those of a small training text."""

    tokenizer: BytePairTokenizer
    words: dict[bytes, int] = field(default_factory=dict)
    text: str = ""

    @classmethod
    def of_text(cls, tokenizer: BytePairTokenizer, text: str) -> Self:
        return cls(tokenizer, Counter(words_of(tokenizer, text)), text)

    @property
    def has_few_words(self) -> bool:
        return 0 < len(self.words) <= FEW_WORDS

    @cached_property
    def trace(self) -> Trace:
        return Trace(self.tokenizer, list(self.words), list(self.words.values()))


@dataclass(frozen=True)
class MergesState:
    tokenizer: BytePairTokenizer
    sentence: str
    sample: Sample

    @cached_property
    def sizes(self) -> Ints:
        return self.tokenizer.sizes()

    @cached_property
    def sentence_trace(self) -> Trace:
        return Trace(self.tokenizer, words_of(self.tokenizer, self.sentence))

    @cached_property
    def curve(self) -> tuple[str, Floats]:
        """What is measured, and its bytes a token before any merge and after each. NaN where not known."""
        tokenizer = self.tokenizer
        if self.sample.text or not tokenizer.text_bytes:
            name, trace = (
                ("the text", self.sample.trace) if self.sample.text else ("the sentence", self.sentence_trace)
            )
            size, lengths = trace.size, trace.lengths()
        else:
            name, size, lengths = (
                "the training text",
                tokenizer.text_bytes,
                tokenizer.text_tokens[tokenizer.implied :],
            )
        return name, size / np.where(lengths > 0, lengths, np.nan)


def sentences_of(text: str) -> list[str]:
    return [line.strip()[:LONGEST_SENTENCE] for line in text.split("\n") if line.strip()]


def first_sentence(request: Request) -> str:
    """Something from the start of the training text to try the merges on."""
    start = next(request.sources[0].blocks(4 * LONGEST_SENTENCE), b"").decode(request.encoding, "ignore")
    lines = sentences_of(start)
    if request.from_counts:
        return " ".join(line.rsplit(maxsplit=1)[0] for line in lines[:8])
    return next((line for line in lines if len(line) > 40), lines[0] if lines else ANY_SENTENCE)[:100]
