"""The ways in which questions reach a judge."""
