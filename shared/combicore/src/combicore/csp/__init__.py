"""Constraint problems over Boolean and integer variables."""
