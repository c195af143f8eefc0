"""From a presolved problem to a formula, and from the formula's models back to values."""
