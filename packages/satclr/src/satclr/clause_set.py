"""The form in which kernels see formulas: any number of them as one set of clauses on disjoint variables."""

from typing import NamedTuple

import numpy as np

from combicore.arrays import Bools, Int32s, Int64s, offsets_of
from combicore.cnf import MAX_VARIABLE, CNFBatch
from combicore.errors import LimitError
from combicore.jit import kernel

MAX_LITERALS = 2**30 - 1
"""So many literals have at most 2³¹ codes."""
NONE = -1
_ROUNDING_ERROR = 1e-6  # 0.07 × 100 is 7.000000000000001
_HASH_MULTIPLIER, _HASH_SHIFT = 2654435769, 24  # 2³² over the golden ratio; low bits of a product mix poorly


class Removal(NamedTuple):
    """Clauses that a step removed, in order, each with the literal to make true if it is violated."""

    literals: Int32s
    offsets: Int64s
    clauses: Int64s
    witnesses: Int64s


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
    removals: tuple[Removal, ...] = ()
    """What it takes to turn a model of these clauses into one of the clauses they were made from."""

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
        formula_offsets = offsets_of(self.count_by_formula(self.clause_owners))
        return CNFBatch(ordered.named_literals(), ordered.offsets, formula_offsets, self.declared_variables)

    def named_literals(self) -> Int32s:
        return _named(self.literals, self.names)

    @property
    def num_formulas(self) -> int:
        return len(self.declared_variables)

    @property
    def widths(self) -> Int64s:
        return self.offsets[1:] - self.offsets[:-1]

    def sizes(self) -> Int64s:
        """How many literals each formula holds."""
        return np.bincount(self.clause_owners, self.widths, self.num_formulas).astype(np.int64)

    def occurrence_counts(self) -> Int64s:
        """How many clauses hold each literal."""
        return _count(self.literals, 2 * len(self.names))

    def used_variables(self) -> Int64s:
        return np.flatnonzero(self.occurrence_counts().reshape(-1, 2).any(axis=1))

    def without_unused_variables(self) -> "ClauseSet":
        used, codes = self.used_variables(), np.empty((len(self.names), 2), np.int32)
        codes[used] = np.arange(2 * len(used)).reshape(-1, 2)
        literals = codes.ravel().take(self.literals)
        return self._replace(
            literals=literals, variable_owners=self.variable_owners[used], names=self.names[used]
        )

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
        literals, offsets = _gather(self.literals, self.offsets, chosen)
        return self._replace(literals=literals, offsets=offsets, clause_owners=self.clause_owners[chosen])

    def keep_literals(self, kept: Bools) -> "ClauseSet":
        """Only the flagged positions of each clause."""
        return self._replace(literals=self.literals[kept], offsets=offsets_of(kept)[self.offsets])

    def noting(self, removed: Int64s, witnesses: Int64s) -> "ClauseSet":
        """With a note of clauses that are about to be removed."""
        return self._replace(
            removals=(*self.removals, Removal(self.literals, self.offsets, removed, witnesses))
        )

    def cleaned(self) -> "ClauseSet":
        """Without the tautologies and repeated literals that an edit may have made."""
        literals, offsets, kept = _clean_clauses(self.literals.copy(), self.offsets, len(self.names))
        return self._replace(literals=literals, offsets=offsets, clause_owners=self.clause_owners[kept])

    def with_fresh_variables(self, counts: Int64s) -> "ClauseSet":
        """With so many more variables in each formula, coded after all others."""
        if (self.declared_variables + counts > MAX_VARIABLE).any():
            raise LimitError(f"a fresh variable would pass the limit of {MAX_VARIABLE:,}")
        owners = np.arange(self.num_formulas).repeat(counts)
        names = (self.declared_variables + 1 - offsets_of(counts)[:-1])[owners] + np.arange(len(owners))
        return self._replace(
            variable_owners=np.concatenate((self.variable_owners, owners)),
            names=np.concatenate((self.names, names), dtype=np.int32),
            declared_variables=self.declared_variables + counts,
        )

    def appended(self, chosen: Int64s, added: Int64s) -> "ClauseSet":
        """With a literal of `added` at the end of each of the `chosen` clauses, which are in order."""
        widths = self.widths + np.bincount(chosen, minlength=len(self.clause_owners))
        literals = np.insert(self.literals, self.offsets[chosen + 1], added)
        return self._replace(literals=literals, offsets=offsets_of(widths))

    def extended(self, literals: Int32s, widths: Int64s, owners: Int64s) -> "ClauseSet":
        """With more clauses at the end."""
        return self._replace(
            literals=np.concatenate((self.literals, literals), dtype=np.int32),
            offsets=np.concatenate((self.offsets[:-1], self.offsets[-1] + offsets_of(widths))),
            clause_owners=np.concatenate((self.clause_owners, owners)),
        )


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
def _gather(literals: Int32s, offsets: Int64s, chosen: Int64s) -> tuple[Int32s, Int64s]:
    ends = np.zeros(len(chosen) + 1, np.int64)
    for index, clause in enumerate(chosen):
        ends[index + 1] = ends[index] + offsets[clause + 1] - offsets[clause]
    gathered = np.empty(ends[-1], np.int32)
    for index, clause in enumerate(chosen):
        source, target = offsets[clause], ends[index]
        while target < ends[index + 1]:  # a `for` would be vectorised, which only slows so short a copy
            gathered[np.uint64(target)] = literals[np.uint64(source)]
            source, target = source + 1, target + 1
    return gathered, ends


@kernel
def _count(literals: Int32s, codes: int) -> Int64s:
    counts = np.zeros(codes, np.int64)
    for literal in literals:
        counts[np.uint32(literal)] += 1
    return counts


@kernel
def _named(literals: Int32s, names: Int32s) -> Int32s:
    named = np.empty(len(literals), np.int32)
    for position, literal in enumerate(literals):
        named[position] = names[np.uint32(literal) >> 1] * (1 - 2 * (literal & 1))
    return named
