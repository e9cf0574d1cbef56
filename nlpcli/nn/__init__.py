"""Layers, losses, optimizers and the one training loop."""
