"""Answering queries: exactly, with bounds from proofs, or by single worlds."""
