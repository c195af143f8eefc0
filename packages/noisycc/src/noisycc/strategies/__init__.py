"""Strategies: generators that yield the pairs to ask next, and know nothing of judges or files."""
