"""Correlation clustering when the weights are known."""
