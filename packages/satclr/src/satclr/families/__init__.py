"""Generators of random formulas."""
