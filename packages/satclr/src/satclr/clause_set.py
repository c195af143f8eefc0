"""The form in which kernels see formulas: any number of them as one set of clauses on disjoint variables."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from combicore.arrays import Bools, Int32s, Int64s, offsets_of
from combicore.cnf import CNF, CNFBatch
from combicore.errors import InputError, LimitError
from combicore.jit import kernel

MAX_LITERALS = 2**30 - 1
"""So many literals have at most 2³¹ codes."""
NONE = -1
_ROUNDING_ERROR = 1e-6  # 0.07 × 100 is 7.000000000000001
_HASH_MULTIPLIER, _HASH_SHIFT = 2654435769, 24  # 2³² over the golden ratio; low bits of a product mix poorly


class ClauseSet(NamedTuple):
    """Clause `c` is `literals[offsets[c]:offsets[c + 1]]`, and holds no variable twice.

    Variables count from 0 across all formulas. Variable `v` has the literals `2v` and, negated, `2v + 1`.
    """

    literals: Int32s
    offsets: Int64s
    clause_owners: Int64s
    """The formula that each clause belongs to."""
    variable_owners: Int64s
    names: Int32s
    """The number that each variable has in its own formula."""
    declared_variables: Int64s
    """Each formula's `num_vars`. Nothing is sized by it, as a header may claim billions."""

    @classmethod
    def from_batch(cls, batch: CNFBatch) -> "ClauseSet":
        """Number the variables that occur, and drop tautologies and repeated literals."""
        if len(batch.literals) > MAX_LITERALS:
            raise LimitError(f"the formulas hold more than the limit of {MAX_LITERALS:,} literals")
        starts = batch.clause_offsets[batch.formula_offsets]
        codes, names, variable_counts = _number_variables(batch.literals, starts, batch.num_vars)
        literals, offsets, kept = _clean_clauses(codes, batch.clause_offsets, len(names))
        formulas = np.arange(len(batch))
        clause_owners = formulas.repeat(np.diff(batch.formula_offsets))[kept]
        return cls(literals, offsets, clause_owners, formulas.repeat(variable_counts), names, batch.num_vars)

    def to_batch(self) -> CNFBatch:
        """The formulas under their own variable numbers."""
        ordered = self.take(np.argsort(self.clause_owners, kind="stable"))
        signed_names = np.column_stack((self.names, -self.names)).ravel()
        formula_offsets = offsets_of(self.count_by_formula(self.clause_owners))
        literals = signed_names[ordered.literals]
        return CNFBatch(literals, ordered.offsets, formula_offsets, self.declared_variables)

    @property
    def num_formulas(self) -> int:
        return len(self.declared_variables)

    @property
    def widths(self) -> Int64s:
        return np.diff(self.offsets)

    def sizes(self) -> Int64s:
        """How many literals each formula holds."""
        return np.bincount(self.clause_owners, self.widths, self.num_formulas).astype(np.int64)

    def occurrence_counts(self) -> Int64s:
        """How many clauses hold each literal."""
        return np.bincount(self.literals, minlength=2 * len(self.names))

    def used_variables(self) -> Int64s:
        return np.flatnonzero(self.occurrence_counts().reshape(-1, 2).any(axis=1))

    def count_by_formula(self, owners: Int64s) -> Int64s:
        return np.bincount(owners, minlength=self.num_formulas)

    def count_by_clause(self, flags: Bools) -> Int64s:
        """How many of each clause's positions are flagged."""
        return np.diff(offsets_of(flags)[self.offsets])

    def share_by_formula(self, owners: Int64s, rate: float) -> Int64s:
        """`rate` times each formula's count, rounded up."""
        return np.ceil(rate * self.count_by_formula(owners) - _ROUNDING_ERROR).astype(np.int64)

    def take(self, chosen: Int64s) -> "ClauseSet":
        """Only the `chosen` clauses, in that order."""
        offsets = offsets_of(self.widths[chosen])
        literals = _gather(self.literals, self.offsets[chosen], offsets)
        return self._replace(literals=literals, offsets=offsets, clause_owners=self.clause_owners[chosen])

    def keep_literals(self, kept: Bools) -> "ClauseSet":
        """Only the flagged positions of each clause."""
        return self._replace(literals=self.literals[kept], offsets=offsets_of(kept)[self.offsets])

    def extended(self, literals: Int32s, widths: Int64s, owners: Int64s) -> "ClauseSet":
        """With more clauses at the end."""
        return self._replace(
            literals=np.concatenate((self.literals, literals), dtype=np.int32),
            offsets=np.concatenate((self.offsets[:-1], self.offsets[-1] + offsets_of(widths))),
            clause_owners=np.concatenate((self.clause_owners, owners)),
        )


def each_cnf(formulas: CNF | Iterable[CNF]) -> Iterator[CNF]:
    """What a user passed as one formula or several."""
    several = isinstance(formulas, Iterable) and not isinstance(formulas, CNF)
    for formula in formulas if several else [formulas]:
        if not isinstance(formula, CNF):
            raise InputError(
                f"expected a combicore.CNF, not {type(formula).__name__}; "
                "make one with read_dimacs, CNF.from_lists or CNF.from_pysat"
            )
        yield formula


def as_batch(formulas: CNF | Iterable[CNF]) -> CNFBatch:
    return formulas if isinstance(formulas, CNFBatch) else CNFBatch.from_cnfs(each_cnf(formulas))


@kernel
def _number_variables(literals: Int32s, starts: Int64s, declared: Int64s) -> tuple[Int32s, Int32s, Int64s]:
    """Each literal's code, each variable's name and each formula's variable count, through a hash table."""
    codes, names = np.empty(len(literals), np.int32), np.empty(len(literals), np.int32)
    counts = np.empty(len(declared), np.int64)
    total = 0
    for formula in range(len(declared)):
        slots = 1
        while slots < 2 * min(declared[formula], starts[formula + 1] - starts[formula]):
            slots *= 2
        table = np.full(slots, NONE, np.int32)
        first = total
        for position in range(starts[formula], starts[formula + 1]):
            name = abs(literals[position])
            slot = (name * _HASH_MULTIPLIER >> _HASH_SHIFT) & (slots - 1)
            while table[slot] != NONE and names[table[slot]] != name:
                slot = (slot + 1) & (slots - 1)
            if table[slot] == NONE:
                table[slot], names[total] = total, name
                total += 1
            codes[position] = 2 * table[slot] + (literals[position] < 0)
        counts[formula] = total - first
    return codes, names[:total], counts


@kernel
def _clean_clauses(codes: Int32s, offsets: Int64s, num_variables: int) -> tuple[Int32s, Int64s, Int64s]:
    """Compact `codes` in place. Returns the clauses that are no tautology, and which they were."""
    last_seen_in = np.full(2 * num_variables, NONE, np.int64)
    new_offsets, kept = np.zeros(len(offsets), np.int64), np.empty(len(offsets), np.int64)
    count = 0
    for clause in range(len(offsets) - 1):
        end, tautology = new_offsets[count], False
        for position in range(offsets[clause], offsets[clause + 1]):
            literal = codes[position]
            tautology |= last_seen_in[literal ^ 1] == clause
            codes[end] = literal
            end += last_seen_in[literal] != clause
            last_seen_in[literal] = clause
        if not tautology:
            kept[count] = clause
            count += 1
            new_offsets[count] = end
    return codes[: new_offsets[count]], new_offsets[: count + 1], kept[:count]


@kernel
def _gather(literals: Int32s, starts: Int64s, offsets: Int64s) -> Int32s:
    gathered = np.empty(offsets[-1], np.int32)
    for clause in range(len(starts)):
        for index in range(offsets[clause + 1] - offsets[clause]):
            gathered[offsets[clause] + index] = literals[starts[clause] + index]
    return gathered
