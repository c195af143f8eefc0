"""One interface to python-sat's solvers, with time limits and Ctrl-C that work."""

import weakref
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from combicore.arrays import Int32s, as_count, as_integers
from combicore.cnf import CNF, MAX_VARIABLE
from combicore.deadline import Deadline
from combicore.errors import InputError, LimitError, UnsupportedError
from combicore.sat import native
from combicore.sat.backend import Backend, Query, SatResult
from combicore.sat.child import ChildSolver

SOLVERS = (native.NAME, "cadical153", "cadical300", "kissat404", "glucose42", "maplechrono", "minisat22")
MAX_SOLVER_VARIABLES = 10**8
"""A solver keeps over 100 bytes for each variable up to the highest, and aborts when memory runs out."""
_MAX_SETTING = 2 * 10**9
_CLAUSES_PER_LOAD = 200_000  # a small fraction of a second, after which limits and Ctrl-C get their turn


class SatSolver:
    """An incremental solver: add clauses, solve under assumptions, add more, solve again."""

    def __init__(self, name: str = native.NAME, seed: int = 0, first_guess: bool = True) -> None:
        if name not in SOLVERS:
            raise UnsupportedError(f"there is no solver named {name!r}; choose from {', '.join(SOLVERS)}")
        if find_spec("pysat") is None:
            raise UnsupportedError("solving needs python-sat: install combicore[sat]")
        seed = as_count(seed, "seed", 0, 2**64 - 1) % _MAX_SETTING
        is_native = name == native.NAME and native.is_available()
        self._backend: Backend = native.NativeCadical(seed, first_guess) if is_native else ChildSolver(name)
        self._closer = weakref.finalize(self, self._backend.close)
        self._closer.atexit = not is_native  # the end of the process frees memory faster
        self._unloaded: list[CNF] = []
        self._preferred: Int32s | None = None
        self.num_vars = 0

    def add(self, clauses: CNF | Iterable[Sequence[int]]) -> None:
        """Add clauses for good. They are loaded during the next `solve`, within its time limit."""
        cnf = clauses if isinstance(clauses, CNF) else CNF.from_lists(clauses)
        self._declare(cnf.num_vars)
        for first in range(0, cnf.num_clauses, _CLAUSES_PER_LOAD):
            offsets = cnf.offsets[first : first + _CLAUSES_PER_LOAD + 1]
            literals = cnf.literals[offsets[0] : offsets[-1]]
            self._unloaded.append(CNF.unchecked(literals, offsets - offsets[0], cnf.num_vars))

    def load(self, deadline: Deadline | None = None) -> None:
        """Load the added clauses now, or as many as there is time for."""
        while self._unloaded and self._closer.alive and (deadline is None or deadline.remaining):
            self._backend.add(self._unloaded[0])
            del self._unloaded[0]

    def prefer(self, literals: ArrayLike) -> None:
        """Have the solver try these literals before their negations, in place of earlier preferences."""
        self._preferred = self._as_literals(literals)

    def solve(
        self,
        assumptions: ArrayLike = (),
        time_limit: float | Deadline | None = None,
        conflict_limit: int | None = None,
    ) -> SatResult:
        """Search for a model in which `assumptions` hold. After a limit or Ctrl-C it can be called again."""
        if not self._closer.alive:
            raise InputError("this solver is closed")
        deadline = time_limit if isinstance(time_limit, Deadline) else Deadline(time_limit)
        literals = self._as_literals(assumptions)
        if conflict_limit is not None:
            conflict_limit = as_count(conflict_limit, "conflict_limit", 1, _MAX_SETTING)
        self.load(deadline)
        if not deadline.remaining:
            return SatResult(None)
        if self._preferred is not None:
            self._backend.prefer(self._preferred)
            self._preferred = None
        return self._backend.solve(Query(self.num_vars, literals, conflict_limit, deadline))

    def _as_literals(self, values: ArrayLike) -> Int32s:
        literals = as_integers(values, np.int32, "literals", -MAX_VARIABLE, MAX_VARIABLE)
        if literals.ndim != 1 or not literals.all():
            raise InputError("literals must be a flat list of non-zero integers")
        self._declare(int(np.abs(literals).max(initial=0)))
        return literals

    def _declare(self, variable: int) -> None:
        if variable > MAX_SOLVER_VARIABLES:
            raise LimitError(f"variable {variable:,} is above the limit of {MAX_SOLVER_VARIABLES:,}")
        self.num_vars = max(self.num_vars, variable)

    def close(self) -> None:
        """Free the solver's memory. Dropping the last reference does the same."""
        self._closer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def solve_cnf(
    cnf: CNF, time_limit: float | None = None, solver: str = native.NAME, seed: int = 0
) -> SatResult:
    """Solve one formula, within `time_limit` seconds if given."""
    with SatSolver(solver, seed) as sat:
        sat.add(cnf)
        return sat.solve(time_limit=time_limit)
