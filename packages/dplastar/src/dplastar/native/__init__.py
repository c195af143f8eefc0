"""Growable containers that Python and compiled code share."""
