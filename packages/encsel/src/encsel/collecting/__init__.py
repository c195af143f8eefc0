"""Timing configurations on the user's own problems, to train a selector on."""
