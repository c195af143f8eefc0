"""The program that `ChildSolver` runs: it answers pickled requests with one of PySAT's solvers."""

import os
import pickle
import sys
import threading
import time
from contextlib import suppress
from itertools import pairwise
from typing import Any

from pysat.solvers import Solver

_ORPHAN_CHECK_SECONDS = 0.5


def _answer(solver: Any, assumptions: list[int], conflict_limit: int | None) -> tuple[bool | None, list[int]]:
    """The verdict, with the true literals or the core."""
    if conflict_limit is None:
        satisfiable = solver.solve(assumptions)
    else:
        solver.conf_budget(conflict_limit)
        satisfiable = solver.solve_limited(assumptions)
    if satisfiable:
        return True, solver.get_model()
    return satisfiable, (solver.get_core() or []) if assumptions and satisfiable is False else []


def _exit_when_orphaned(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(_ORPHAN_CHECK_SECONDS)
    os._exit(1)


def main() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # some solvers print
    threading.Thread(target=_exit_when_orphaned, args=(os.getppid(),), daemon=True).start()
    solver = Solver(sys.argv[1])
    requests = os.fdopen(sys.stdin.fileno(), "rb")
    while requests.peek(1):
        formulas, phases, assumptions, conflict_limit = pickle.load(requests)
        for literal_bytes, offset_bytes in formulas:
            literals = memoryview(literal_bytes).cast("i")
            for start, end in pairwise(memoryview(offset_bytes).cast("q")):
                solver.add_clause(literals[start:end].tolist())
        if phases:
            with suppress(NotImplementedError):  # a preference may be ignored
                solver.set_phases(phases)
        try:
            pickle.dump(_answer(solver, assumptions, conflict_limit), replies)
        except NotImplementedError as error:
            pickle.dump(error, replies)
        replies.flush()


if __name__ == "__main__":
    main()
