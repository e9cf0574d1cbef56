"""Classifiers that learn their own features: embeddings, an encoder that pools them, and a softmax."""
