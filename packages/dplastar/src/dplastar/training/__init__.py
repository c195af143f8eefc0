"""Training a model: batches, the loop, and its files."""
