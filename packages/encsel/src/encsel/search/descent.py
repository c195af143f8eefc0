"""Ask for ever cheaper solutions, in steps that grow while they succeed and shrink when they fail."""

from bisect import bisect_right
from contextlib import suppress

from encsel.encodings import choice, ggpw, tree
from encsel.encodings.formula import MAX_CONSTRAINT_CLAUSES, TooLarge
from encsel.encodings.normal_form import Group, forbid_heavy_literals
from encsel.encodings.sink import TRUE
from encsel.search.session import Patience, Session

_ALLOWANCE = 300_000
_EASY_CONFLICTS = 128
_LONG_STEP_CONFLICTS = 1024  # spent on a long step near the best solution, before a shorter one anywhere
_FIRST_STRIDES = 16


class _LadderBound:
    """Bounds on a sum that has a literal for each. The methods are those of `Watchdog`."""

    def __init__(self, total: Group) -> None:
        self._total = total

    def necessary(self, bound: int) -> int:
        above = bisect_right(self._total.weights, bound)
        return -self._total.literals[above] if above < len(self._total.literals) else TRUE

    def sufficient(self, bound: int) -> list[int]:
        return [self.necessary(bound)]


class Descent:
    def __init__(self, session: Session) -> None:
        self._patience = Patience()
        self._session = session
        self._name = session.sums.name_for(all(integer.size == 2 for _, integer in session.objective))
        self._circuit: _LadderBound | ggpw.Watchdog | None = None
        self._constant = 0
        self._stride = 1

    @property
    def has_stalled(self) -> bool:
        return self._patience.conflict_limit > _EASY_CONFLICTS

    def step(self) -> None:
        session = self._session
        if self._circuit is None:
            self._circuit = self._build()
            self._stride = (session.best_cost - session.lower_bound) // _FIRST_STRIDES
            return
        self._stride = max(1, min(self._stride, (session.best_cost - session.lower_bound) // 2))
        target = session.best_cost - self._stride
        session.formula.add(self._circuit.necessary(session.best_cost - 1 - self._constant))
        session.stay_near_best(self._patience.conflict_limit <= _LONG_STEP_CONFLICTS)
        result = session.solve(
            self._circuit.sufficient(target - self._constant), self._patience.conflict_limit
        )
        self._patience.record(result)
        if result.satisfiable:
            self._stride *= 2
        elif result.satisfiable is False:
            session.raise_bound(target + 1)
        elif self._patience.conflict_limit > _LONG_STEP_CONFLICTS:
            self._stride //= 4

    def _build(self) -> _LadderBound | ggpw.Watchdog:
        """A circuit for all bounds below the best cost: a tree if that is small enough."""
        session, formula = self._session, self._session.formula
        self._constant, groups = session.sums.exclusions.regroup(session.ladders)
        session.raise_bound(self._constant)
        bound = max(0, session.best_cost - 1 - self._constant)
        groups = forbid_heavy_literals(formula, groups, bound, TRUE)
        if not groups or (len(groups) == 1 and groups[0].is_ladder):
            return _LadderBound(groups[0] if groups else Group((), ()))
        if self._name != "ggpw":
            with suppress(TooLarge):
                is_binding = self._name == "tree" and session.sums.is_binding(self._name)
                limit = choice.size_limit(is_binding, groups, _ALLOWANCE)
                return _LadderBound(tree.encode_sum(formula, groups, bound, limit))
        return ggpw.Watchdog(formula, groups, bound, MAX_CONSTRAINT_CLAUSES)
