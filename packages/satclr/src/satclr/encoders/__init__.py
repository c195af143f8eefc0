"""Networks that turn formulas into vectors."""
