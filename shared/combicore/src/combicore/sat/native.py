"""CaDiCaL 1.9.5, called directly in python-sat's extension module.

PySAT's own wrapper takes clauses as lists, holds the GIL and cannot interrupt CaDiCaL. The C++ methods
have none of these limits, but are not PySAT's public interface. So they are named in this module alone,
and used only where `is_available` has found them and seen them work.
"""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from threading import Thread
from typing import Any

import llvmlite.binding
import numpy as np
from numba import types

from combicore.arrays import Bools, Int32s, Int64s
from combicore.cnf import CNF
from combicore.deadline import Deadline
from combicore.jit import kernel
from combicore.sat.backend import Query, SatResult, run_until

NAME = "cadical195"

_SATISFIABLE, _UNSATISFIABLE = 10, 20
_OBJECT_BYTES = 4096  # far more than sizeof(CaDiCaL::Solver), which holds a few pointers and flags
_CLASS = "10CaDiCaL1956Solver"
_NAME_AND_VALUE = (ctypes.c_char_p, ctypes.c_int)
# The rest of each method's symbol in the Itanium ABI, its result and its arguments after `this`.
_METHODS: dict[str, tuple[str, Any, tuple[Any, ...]]] = {
    "construct": ("C1Ev", None, ()),
    "destruct": ("D1Ev", None, ()),
    "solve": ("5solveEv", ctypes.c_int, ()),
    "terminate": ("9terminateEv", None, ()),
    "set": ("3setEPKci", ctypes.c_bool, _NAME_AND_VALUE),
    "limit": ("5limitEPKci", ctypes.c_bool, _NAME_AND_VALUE),
    "reserve": ("7reserveEi", None, (ctypes.c_int,)),
    "add": ("3addEi", None, (ctypes.c_int,)),
    "assume": ("6assumeEi", None, (ctypes.c_int,)),
    "freeze": ("6freezeEi", None, (ctypes.c_int,)),
    "phase": ("5phaseEi", None, (ctypes.c_int,)),
    "unphase": ("7unphaseEi", None, (ctypes.c_int,)),
    "val": ("3valEi", ctypes.c_int, (ctypes.c_int,)),
    "failed": ("6failedEi", ctypes.c_bool, (ctypes.c_int,)),
    "conflicts": ("9conflictsEv", ctypes.c_int64, ()),
    "propagations": ("12propagationsEv", ctypes.c_int64, ()),
}
_COUNTERS = ("conflicts", "propagations")  # const methods, whose symbols start otherwise


def _external(method: str, result: Any) -> Any:
    """A method that kernels call by name, since cached code must hold no address."""
    return types.ExternalFunction(f"combicore_cadical_{method}", result(types.intp, types.int32))


_add = _external("add", types.void)
_assume = _external("assume", types.void)
_freeze = _external("freeze", types.void)
_phase = _external("phase", types.void)
_unphase = _external("unphase", types.void)
_value = _external("val", types.int32)
_failed = _external("failed", types.uint8)


@cache
def _methods() -> dict[str, Any]:
    import pysolvers

    library = ctypes.CDLL(pysolvers.__file__)
    methods = {}
    for name, (symbol, result, arguments) in _METHODS.items():
        method = methods[name] = library[("_ZNK" if name in _COUNTERS else "_ZN") + _CLASS + symbol]
        method.restype, method.argtypes = result, (ctypes.c_void_p, *arguments)
        llvmlite.binding.add_symbol(f"combicore_cadical_{name}", ctypes.cast(method, ctypes.c_void_p).value)
    return methods


@kernel
def _add_clauses(solver: int, literals: Int32s, offsets: Int64s) -> None:
    for clause in range(len(offsets) - 1):
        for index in range(offsets[clause], offsets[clause + 1]):
            _add(solver, literals[index])
        _add(solver, 0)


@kernel
def _assume_all(solver: int, literals: Int32s) -> None:
    for literal in literals:
        _freeze(solver, literal)  # it will be assumed again, and undoing an elimination is slow
        _assume(solver, literal)


@kernel
def _replace_phases(solver: int, previous: Int32s, literals: Int32s) -> None:
    for literal in previous:
        _unphase(solver, literal)
    for literal in literals:
        _phase(solver, literal)


@kernel
def _read_model(solver: int, model: Bools) -> None:
    for index in range(len(model)):
        model[index] = _value(solver, index + 1) > 0


@kernel
def _read_core(solver: int, assumptions: Int32s, in_core: Bools) -> None:
    for index in range(len(assumptions)):
        in_core[index] = _failed(solver, assumptions[index]) != 0


class NativeCadical:
    def __init__(self, seed: int, first_guess: bool = True) -> None:
        self._methods = _methods()
        self._memory = ctypes.create_string_buffer(_OBJECT_BYTES)
        self._address = ctypes.addressof(self._memory)
        self._thread = ThreadPoolExecutor(1)
        self._was_terminated = False
        self._preferred: Int32s = np.empty(0, np.int32)
        self._call("construct")
        self._call("set", b"quiet", 1)
        self._call("set", b"seed", seed)
        self._call("set", b"phase", int(first_guess))

    def _call(self, method: str, *arguments: object) -> Any:
        return self._methods[method](self._address, *arguments)

    def add(self, cnf: CNF) -> None:
        self._call("reserve", cnf.num_vars)
        _add_clauses(self._address, cnf.literals, cnf.offsets)

    def prefer(self, literals: Int32s) -> None:
        self._call("reserve", int(np.abs(literals).max(initial=0)))
        _replace_phases(self._address, self._preferred, literals)
        self._preferred = literals.copy()

    def solve(self, query: Query) -> SatResult:
        # A request to terminate that came just after the last search ended would stop this one instead.
        may_be_stale, self._was_terminated = self._was_terminated, False
        before = {name: self._call(name) for name in _COUNTERS}
        result = self._search(query)
        if may_be_stale and result.satisfiable is None and query.deadline.remaining:
            result = self._search(query)
        return replace(result, **{name: self._call(name) - before[name] for name in _COUNTERS})

    def _search(self, query: Query) -> SatResult:
        self._call("reserve", query.num_vars)
        _assume_all(self._address, query.assumptions)
        if query.conflict_limit is not None:
            self._call("limit", b"conflicts", query.conflict_limit)
        status = run_until(query.deadline, self._thread, lambda: self._call("solve"), self._terminate)
        if status == _SATISFIABLE:
            model = np.empty(query.num_vars, np.bool_)
            _read_model(self._address, model)
            return SatResult(True, model)
        if status == _UNSATISFIABLE:
            in_core = np.empty(len(query.assumptions), np.bool_)
            _read_core(self._address, query.assumptions, in_core)
            return SatResult(False, core=tuple(query.assumptions[in_core].tolist()))
        return SatResult(None)

    def _terminate(self) -> None:
        self._was_terminated = True
        self._call("terminate")

    def close(self) -> None:
        self._thread.shutdown(wait=False)
        # Freeing millions of clauses takes seconds, which a caller at its time limit does not have.
        Thread(target=self._call, args=("destruct",), daemon=True).start()


@cache
def is_available() -> bool:
    """Whether this build of python-sat exports the methods, and they solve a small formula correctly."""
    try:
        solver = NativeCadical(seed=0)
    except (OSError, AttributeError):
        return False
    solver.add(CNF.from_lists([[1, 2], [-1]]))
    free, refuted = (solver.solve(Query(2, np.array(a, np.int32), None, Deadline())) for a in ([], [-2]))
    solver.close()
    return free.model is not None and free.model.tolist() == [False, True] and refuted.core == (-2,)
