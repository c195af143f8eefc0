"""Which encodings to try on a constraint, and how large each may get.

Under `auto`, `tree` and `mdd` propagate better than `ggpw` but can grow with the weights, so they are
tried under a size limit. `ggpw` comes last, as it always fits.
"""

from collections.abc import Sequence

from encsel.encodings import ggpw
from encsel.encodings.configuration import AUTO
from encsel.encodings.normal_form import Group

FALLBACK = "ggpw"
MAX_NAMED_CLAUSES = 5 * 10**6
"""Beyond this, even an encoding that was asked for by name gives way."""

_MODEL_CLAUSES = 2 * 10**6
_MAX_ALLOWANCE = 200_000
_TIMES_THE_WATCHDOG = 3
_FEW_GROUPS = 3


def allowance_for(sums: int) -> int:
    """How many clauses each of a model's `sums` may take without regard to smaller encodings."""
    return min(_MAX_ALLOWANCE, _MODEL_CLAUSES // max(1, sums))


def size_limit(is_binding: bool, groups: Sequence[Group], allowance: int, clauses_so_far: int = 0) -> int:
    if is_binding:
        return MAX_NAMED_CLAUSES
    if clauses_so_far > _MODEL_CLAUSES:
        return max(allowance, ggpw.estimate(groups) // 2)
    return max(allowance, _TIMES_THE_WATCHDOG * ggpw.estimate(groups))


def candidates(name: str, groups: Sequence[Group]) -> tuple[str, ...]:
    """The encodings to try before the fallback, in order."""
    if name != AUTO:
        return () if name == FALLBACK else (name,)
    if len(groups) <= _FEW_GROUPS or len({group.weights[0] for group in groups}) == 1:
        return "tree", "mdd"
    return "mdd", "tree"
