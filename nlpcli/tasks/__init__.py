"""What a network is trained to do: examples in, batches, a head, metrics."""

CHECKPOINT_PART = "checkpoint"  # what a checkpoint holds beyond a usable model
