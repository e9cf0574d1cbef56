"""What a model attends to in one line: a translator in the source, and a Transformer among the tokens."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nlpcli.core.arrays import Floats
from nlpcli.core.errors import NlpcliError
from nlpcli.core.limits import require_memory
from nlpcli.core.wording import counted
from nlpcli.nn.layer import Pass, Probe
from nlpcli.nn.transformer import TransformerStack
from nlpcli.tasks.seq2seq.model import Translator
from nlpcli.tasks.seq2seq.pairs import source_of
from nlpcli.tasks.seq2seq.search import beam_search
from nlpcli.tasks.seq2seq.sequences import Sequences
from nlpcli.tasks.seq2seq.translation import DEFAULT_BEAM, target_tokens
from nlpcli.tokenizers.base import LINE_END

_ONLY_ROW = np.zeros(1, np.int64)


@dataclass(frozen=True)
class AttentionMap:
    queries: list[str]  # the tokens that attend
    keys: list[str]  # the tokens that they attend to
    weights: Floats  # (layers, heads, queries, keys); each query's add up to 1

    def of(self, layer: int, head: int | None) -> Floats:
        """One head's weights or, for None, the mean of the layer's heads."""
        weights: Floats = self.weights[layer].mean(axis=0) if head is None else self.weights[layer, head]
        return weights


def attention_shape(model: object) -> tuple[int, int] | None:
    """The model's layers of attention and the heads in each, if it has any."""
    if isinstance(model, Translator):
        return (1, 1) if model.architecture.attention else None
    encoder = getattr(model, "encoder", None)
    return (len(encoder.layers), encoder.heads) if isinstance(encoder, TransformerStack) else None


def attention_map(model: Any, line: str, place: str = "the line") -> AttentionMap | None:
    """For a normalized line that is not blank. A translator is held to the target after a tab, if any."""
    if not line.strip():
        return None
    return (_translating if isinstance(model, Translator) else _reading)(model, line, place)


def _translating(model: Translator, line: str, place: str) -> AttentionMap:
    source, target = source_of(line), line.strip().partition("\t")[2].strip()
    sources = Sequences.of([source], model.source, lambda _: place).padded(_ONLY_ROW)
    if target:
        ids = Sequences.of([target], model.target, lambda _: place).ids
        tokens = model.target.pieces(target)
    else:
        ((guess, *_),) = beam_search(model, *sources, DEFAULT_BEAM, Pass())
        ids, tokens = np.array([*guess.ids, model.target.line_end_id]), target_tokens(model, source, guess)
    decoded, _, _ = model.forward(sources, (ids[:, None], np.array([len(ids)])), Pass())
    assert decoded.weights is not None
    keys = [*model.source.pieces(source), LINE_END]
    return AttentionMap([*tokens, LINE_END], keys, decoded.weights[0].T[None, None])


def _reading(model: Any, line: str, place: str) -> AttentionMap:
    tokenizer, encoder, probe = model.tokenizer, model.encoder, Probe()
    ids, tokens = Sequences.of([line], tokenizer, lambda _: place).ids[:-1], tokenizer.pieces(line)
    if model.predicts_tokens:  # it starts from a line's end
        ids, tokens = np.append(tokenizer.line_end_id, ids), [LINE_END, *tokens]
    if not tokens:
        raise NlpcliError(f"{place}: holds no token")
    what = f"{place}: the attention among {counted(len(ids), 'token')}"
    require_memory(8 * len(encoder.layers) * encoder.heads * len(ids) ** 2, what, "break it into lines")
    model.read(ids[:, None], Pass(probe=probe))
    by_layer = [signals["attention"][0] for signals in probe.signals.values()]
    return AttentionMap(tokens, tokens, np.stack(by_layer))
