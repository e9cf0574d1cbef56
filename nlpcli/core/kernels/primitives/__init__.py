"""Single operations that kernels run in a faster form than numba would give them. All are portable."""
