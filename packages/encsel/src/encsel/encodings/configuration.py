"""The names of encodings, and of configurations: one encoding for each of the two kinds of constraint."""

from typing import NamedTuple

from combicore.errors import InputError, UnsupportedError

AUTO = "auto"
NAMES = (AUTO, "tree", "mdd", "ggpw")
_PLANNED = ("gswc", "ggtd", "ggt", "rggt", "glpw", "gmto")


class Configuration(NamedTuple):
    integer: str = AUTO
    """For linear constraints with an integer term (LI)."""
    boolean: str = AUTO
    """For those over Booleans alone (PB)."""

    @classmethod
    def parse(cls, text: str) -> "Configuration":
        """From one name for both, or `<LI>_<PB>`."""
        integer, _, boolean = text.lower().partition("_")
        configuration = cls(integer, boolean or integer)
        for name in configuration:
            if name in _PLANNED:
                raise UnsupportedError(
                    f"the encoding {name} is not supported yet; choose from {', '.join(NAMES)}"
                )
            if name not in NAMES:
                raise InputError(f"there is no encoding named {name!r}; choose from {', '.join(NAMES)}")
        return configuration
