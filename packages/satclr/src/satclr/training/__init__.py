"""Pre-training without labels, and the optimiser that fine-tuning shares with it."""
