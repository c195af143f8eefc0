"""Errors particular to asking judges. Like those for bad input, they derive from `CombiError`."""

from combicore.errors import CombiError

__all__ = ["CombiError", "JournalError", "JudgeError"]


class JudgeError(CombiError):
    """The judge failed, or gave something that is not an answer."""


class JournalError(CombiError):
    """The journal is damaged, in use, from other data or from a newer release."""
