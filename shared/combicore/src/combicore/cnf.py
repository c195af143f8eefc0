"""Formulas in conjunctive normal form, alone and in batches, on flat arrays."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from combicore.arrays import Bools, Int32s, Int64s, as_count, as_integers, offsets_of
from combicore.errors import InputError
from combicore.garbage import collector_paused

MAX_VARIABLE = 2**31 - 1


def _as_offsets(values: ArrayLike, name: str, end: int) -> Int64s:
    offsets = as_integers(values, np.int64, name, 0, end)
    if (
        offsets.ndim != 1
        or not len(offsets)
        or offsets[0]
        or offsets[-1] != end
        or (np.diff(offsets) < 0).any()
    ):
        raise InputError(f"{name} must rise from 0 to {end}")
    return offsets


class CNF:
    """A formula whose clause `c` is `literals[offsets[c]:offsets[c + 1]]`.

    Literals are as in DIMACS: variable `v` counts from 1, and `-v` is its negation. Empty formulas,
    empty clauses, repeated literals and unused variables are all kept. Treat the arrays as read-only.
    """

    __slots__ = ("literals", "num_vars", "offsets")

    def __init__(self, literals: ArrayLike, offsets: ArrayLike, num_vars: int | None = None) -> None:
        self.literals: Int32s = as_integers(literals, np.int32, "literals", -MAX_VARIABLE, MAX_VARIABLE)
        if self.literals.ndim != 1 or not self.literals.all():
            raise InputError("literals must be a flat list of non-zero integers")
        self.offsets: Int64s = _as_offsets(offsets, "offsets", len(self.literals))
        used = int(max(self.literals.max(initial=0), -self.literals.min(initial=0)))
        self.num_vars: int = used if num_vars is None else as_count(num_vars, "num_vars", used, MAX_VARIABLE)

    @classmethod
    def unchecked(cls, literals: Int32s, offsets: Int64s, num_vars: int) -> "CNF":
        """Wrap arrays that a kernel built, without reading them."""
        cnf = cls.__new__(cls)
        cnf.literals, cnf.offsets, cnf.num_vars = literals, offsets, int(num_vars)
        return cnf

    @classmethod
    def from_lists(cls, clauses: Iterable[Sequence[int]], num_vars: int | None = None) -> "CNF":
        clauses = list(clauses)
        try:
            sizes = np.fromiter(map(len, clauses), np.int64, len(clauses))
        except TypeError as error:
            raise InputError("each clause must be a list of literals") from error
        return cls(list(chain.from_iterable(clauses)), offsets_of(sizes), num_vars)

    @classmethod
    def from_pysat(cls, formula: Any) -> "CNF":
        """Copy a `pysat.formula.CNF`."""
        if getattr(formula, "atmosts", None):
            raise InputError("this formula has cardinality constraints, which a CNF cannot hold")
        cnf = cls.from_lists(formula.clauses)
        cnf.num_vars = max(cnf.num_vars, formula.nv)
        return cnf

    @property
    def num_clauses(self) -> int:
        return len(self.offsets) - 1

    def to_lists(self) -> list[list[int]]:
        literals = self.literals.tolist()
        with collector_paused():
            return [literals[start:end] for start, end in pairwise(self.offsets.tolist())]

    def to_pysat(self) -> Any:
        """A copy as a `pysat.formula.CNF`. Needs the `sat` extra."""
        from pysat.formula import CNF as PySatCNF

        formula = PySatCNF()
        formula.clauses, formula.nv = self.to_lists(), self.num_vars
        return formula

    def satisfied_clauses(self, model: ArrayLike) -> Bools:
        """Whether each clause has a true literal.

        `model` is either a Boolean for each variable, or the true literals as solvers list them.
        A variable that such a list leaves out satisfies no clause.
        """
        values = np.asarray(model)
        if values.dtype == np.bool_:
            if values.shape != (self.num_vars,):
                raise InputError(f"the model has {values.size} values for {self.num_vars} variables")
            is_true = values[np.abs(self.literals) - 1] == (self.literals > 0)
        else:
            true_literals = as_integers(values, np.int64, "a model's literals", -MAX_VARIABLE, MAX_VARIABLE)
            if np.isin(-true_literals, true_literals).any():
                raise InputError(
                    "the model holds 0, or a literal and its negation; give literals or Booleans"
                )
            is_true = np.isin(self.literals, true_literals)
        return np.diff(offsets_of(is_true)[self.offsets]) > 0

    def is_satisfied_by(self, model: ArrayLike) -> bool:
        """Whether `model`, in either form that `satisfied_clauses` takes, satisfies every clause."""
        return bool(self.satisfied_clauses(model).all())

    def __iter__(self) -> Iterator[list[int]]:
        return iter(self.to_lists())

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, CNF)
            and self.num_vars == other.num_vars
            and np.array_equal(self.offsets, other.offsets)
            and np.array_equal(self.literals, other.literals)
        )

    def __repr__(self) -> str:
        return f"<CNF: {self.num_vars:,} variables, {self.num_clauses:,} clauses>"


class CNFBatch:
    """Formulas end to end, so that one kernel call handles them all.

    Formula `f` has clauses `formula_offsets[f]` up to `formula_offsets[f + 1]` and numbers its
    `num_vars[f]` variables from 1. Clause `c` is `literals[clause_offsets[c]:clause_offsets[c + 1]]`.
    The constructor trusts its arrays, as kernels build them; `from_cnfs` is the way in for others.
    """

    __slots__ = ("clause_offsets", "formula_offsets", "literals", "num_vars")

    def __init__(
        self, literals: Int32s, clause_offsets: Int64s, formula_offsets: Int64s, num_vars: Int64s
    ) -> None:
        self.literals = literals
        self.clause_offsets = clause_offsets
        self.formula_offsets = formula_offsets
        self.num_vars = num_vars

    @classmethod
    def from_cnfs(cls, cnfs: Iterable[CNF]) -> "CNFBatch":
        cnfs = list(cnfs)
        starts = offsets_of([len(cnf.literals) for cnf in cnfs])
        clause_starts = [cnf.offsets[:-1] + start for cnf, start in zip(cnfs, starts, strict=False)]
        return cls(
            np.concatenate([np.empty(0, np.int32), *(cnf.literals for cnf in cnfs)]),
            np.concatenate([*clause_starts, starts[-1:]]),
            offsets_of([cnf.num_clauses for cnf in cnfs]),
            np.array([cnf.num_vars for cnf in cnfs], np.int64),
        )

    def __len__(self) -> int:
        return len(self.num_vars)

    def __getitem__(self, index: int) -> CNF:
        index = range(len(self))[index]
        offsets = self.clause_offsets[self.formula_offsets[index] : self.formula_offsets[index + 1] + 1]
        return CNF.unchecked(
            self.literals[offsets[0] : offsets[-1]], offsets - offsets[0], self.num_vars[index]
        )

    def __iter__(self) -> Iterator[CNF]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"<CNFBatch: {len(self):,} formulas>"
