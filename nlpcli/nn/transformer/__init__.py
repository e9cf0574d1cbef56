"""A small pre-norm Transformer: causal with a key-value cache, or bidirectional."""

from nlpcli.nn.transformer.stack import DEFAULT_CONTEXT, DEFAULT_HEADS, TransformerStack, check_shape

__all__ = ["DEFAULT_CONTEXT", "DEFAULT_HEADS", "TransformerStack", "check_shape"]
