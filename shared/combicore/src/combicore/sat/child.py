"""Any of PySAT's solvers, in a child process, because the best of them cannot be interrupted.

A time limit kills the child. The next call starts another and gives it all clauses again.
"""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from combicore.arrays import Int32s
from combicore.cnf import CNF
from combicore.errors import LimitError, UnsupportedError
from combicore.sat.backend import Query, SatResult, run_until

_WORKER = Path(__file__).with_name("worker.py")


class ChildSolver:
    def __init__(self, name: str) -> None:
        self._name = name
        self._is_incremental = not name.startswith("kissat")
        self._formulas: list[CNF] = []
        self._formulas_sent = 0
        self._phases: list[int] = []
        self._child: subprocess.Popen[bytes] | None = None
        self._thread = ThreadPoolExecutor(1)

    def add(self, cnf: CNF) -> None:
        self._formulas.append(cnf)

    def prefer(self, literals: Int32s) -> None:
        self._phases = literals.tolist()

    def solve(self, query: Query) -> SatResult:
        if self._child is None:
            command = [sys.executable, "-P", str(_WORKER), self._name]
            pipe = subprocess.PIPE
            # In its own session the child is spared Ctrl-C, which the parent handles.
            self._child = subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)
        child, request, reply = self._child, self._request(query), None
        try:
            reply = run_until(query.deadline, self._thread, lambda: _exchange(child, request), child.kill)
        finally:
            if reply is None or not self._is_incremental or not query.deadline.remaining:
                self._discard_child()
        return self._result(query, reply)

    def _request(self, query: Query) -> tuple[Any, ...]:
        formulas, assumptions = self._formulas[self._formulas_sent :], query.assumptions.tolist()
        self._formulas_sent = len(self._formulas)
        if not self._is_incremental:
            formulas, assumptions = [*formulas, CNF.from_lists([literal] for literal in assumptions)], []
        arrays = [(cnf.literals.tobytes(), cnf.offsets.tobytes()) for cnf in formulas]
        return arrays, self._phases, assumptions, query.conflict_limit

    def _result(self, query: Query, reply: Any) -> SatResult:
        if isinstance(reply, NotImplementedError):
            raise UnsupportedError(f"{self._name}: {reply}")
        if reply is None:
            if query.deadline.remaining:
                raise LimitError(f"{self._name} ended without an answer; it may have run out of memory")
            return SatResult(None)
        satisfiable, literals = reply
        if satisfiable:
            return SatResult(True, np.isin(np.arange(1, query.num_vars + 1), literals))
        if satisfiable is False and not self._is_incremental:
            literals = query.assumptions.tolist()
        conflicts = query.conflict_limit if satisfiable is None else 0
        return SatResult(satisfiable, core=tuple(literals), conflicts=conflicts or 0)

    def _discard_child(self) -> None:
        if self._child is not None:
            with suppress(BrokenPipeError), self._child:
                self._child.kill()
            self._child.wait()
        self._child, self._formulas_sent = None, 0

    def close(self) -> None:
        self._discard_child()
        self._thread.shutdown()


def _exchange(child: Any, request: tuple[Any, ...]) -> Any:
    """The child's reply, or None if it ended first."""
    try:
        pickle.dump(request, child.stdin)
        child.stdin.flush()
        return pickle.load(child.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        return None
