"""Rewrites of formulas that keep satisfiability, one a file. None of them imports torch."""
