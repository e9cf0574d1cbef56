"""The training screen. It knows nothing of a run but its events, so it serves every kind of model."""
