"""Rewrites of formulas. None of them imports torch."""
