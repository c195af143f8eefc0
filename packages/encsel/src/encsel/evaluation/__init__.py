"""Scoring learners on instances that they have not seen, as the paper does."""
