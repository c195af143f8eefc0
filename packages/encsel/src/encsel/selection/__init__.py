"""Choosing a configuration with a trained selector. Nothing here imports scikit-learn."""
