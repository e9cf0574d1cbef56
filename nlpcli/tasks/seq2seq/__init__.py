"""Sequence to sequence: an encoder reads a source, and a decoder writes its target a token at a time."""
