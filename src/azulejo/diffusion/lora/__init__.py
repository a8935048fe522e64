"""Training, saving and merging low-rank adapters."""
