"""Structured classification: a tag for each token, where the tags depend on each other."""
