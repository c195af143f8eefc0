"""The names of encodings, and of configurations: one encoding for each of the two kinds of constraint."""

from itertools import product
from typing import NamedTuple

from combicore.errors import InputError

AUTO = "auto"
"""Leaves the choice to a selector."""
BY_SIZE = "bysize"
"""The rule of `choice.py`, which decides for each constraint."""
NAMES = ("tree", "mdd", "gswc", "ggtd", "ggt", "rggt", "ggpw", "glpw", "gmto")


class Configuration(NamedTuple):
    integer: str = BY_SIZE
    """For linear constraints with an integer term (LI)."""
    boolean: str = BY_SIZE
    """For those over Booleans alone (PB)."""
    is_binding: bool = True
    """Otherwise the names are preferences, which give way at about the size that `bysize` allows."""

    @classmethod
    def parse(cls, text: str, is_binding: bool = True) -> "Configuration":
        """From one name for both, or `<LI>_<PB>`."""
        integer, _, boolean = str(text).lower().partition("_")
        configuration = cls(integer, boolean or integer, is_binding)
        for name in (configuration.integer, configuration.boolean):
            if name != BY_SIZE and name not in NAMES:
                choices = ", ".join((*NAMES, BY_SIZE))
                raise InputError(
                    f"there is no encoding named {name!r}; give auto, or one or two of {choices}"
                )
        return configuration

    def __str__(self) -> str:
        return f"{self.integer}_{self.boolean}"


CONFIGURATIONS = tuple(f"{integer}_{boolean}" for integer, boolean in product(NAMES, repeat=2))
