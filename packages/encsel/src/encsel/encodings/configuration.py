"""The names of encodings, and of configurations: one encoding for each of the two kinds of constraint."""

from itertools import product
from typing import NamedTuple

from combicore.errors import InputError

AUTO = "auto"
NAMES = ("tree", "mdd", "gswc", "ggtd", "ggt", "rggt", "ggpw", "glpw", "gmto")


class Configuration(NamedTuple):
    integer: str = AUTO
    """For linear constraints with an integer term (LI)."""
    boolean: str = AUTO
    """For those over Booleans alone (PB)."""
    is_binding: bool = True
    """Otherwise the names are preferences, which give way at about the size that `auto` allows."""

    @classmethod
    def parse(cls, text: str) -> "Configuration":
        """From one name for both, or `<LI>_<PB>`."""
        integer, _, boolean = str(text).lower().partition("_")
        configuration = cls(integer, boolean or integer)
        for name in (configuration.integer, configuration.boolean):
            if name != AUTO and name not in NAMES:
                raise InputError(f"there is no encoding named {name!r}; choose from auto, {', '.join(NAMES)}")
        return configuration


CONFIGURATIONS = tuple(f"{integer}_{boolean}" for integer, boolean in product(NAMES, repeat=2))
