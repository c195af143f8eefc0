"""Which encodings to try on a constraint, and how large each may get.

`tree` and `mdd` propagate best but can grow with the weights, so `bysize` tries them under a size limit.
What does not fit goes to `ggpw` or, if even that is large, to `gmto`, which is the smallest.
"""

from collections.abc import Sequence

from encsel.encodings import ggpw
from encsel.encodings.configuration import BY_SIZE
from encsel.encodings.normal_form import Group

MAX_NAMED_CLAUSES = 5 * 10**6
"""Beyond this, even an encoding that was asked for by name gives way."""

_MODEL_CLAUSES = 2 * 10**6
_MAX_ALLOWANCE = 200_000
_TIMES_THE_WATCHDOG = 3
_MAX_FALLBACK_WATCHDOG = 10**6
_FEW_GROUPS = 3


def allowance_for(sums: int) -> int:
    """How many clauses each of a model's `sums` may take without regard to smaller encodings."""
    return min(_MAX_ALLOWANCE, _MODEL_CLAUSES // max(1, sums))


def size_limit(is_binding: bool, groups: Sequence[Group], allowance: int, clauses_so_far: int = 0) -> int:
    if is_binding:
        return MAX_NAMED_CLAUSES
    watchdog = min(ggpw.estimate(groups), _MAX_FALLBACK_WATCHDOG)
    return max(
        allowance, watchdog // 2 if clauses_so_far > _MODEL_CLAUSES else _TIMES_THE_WATCHDOG * watchdog
    )


def fallback(groups: Sequence[Group]) -> str:
    return "ggpw" if ggpw.estimate(groups) <= _MAX_FALLBACK_WATCHDOG else "gmto"


def candidates(name: str, groups: Sequence[Group]) -> tuple[str, ...]:
    """The encodings to try before the fallback, in order."""
    if name != BY_SIZE:
        return (name,)
    if len(groups) <= _FEW_GROUPS or len({group.weights[0] for group in groups}) == 1:
        return "tree", "mdd"
    return "mdd", "tree"
