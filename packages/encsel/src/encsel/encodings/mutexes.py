"""Find at-most-one groups that no constraint states (Ansótegui, Bofill, Coll and others).

Two literals are joined in the mutex graph if unit propagation from one makes the other false. A sum's
literals are covered greedily with cliques. The graph is never stored: each literal is propagated when
its turn comes, and joins the first clique of which it falsifies every member.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from combicore.arrays import Bools, Int32s, Int64s
from combicore.cnf import CNF
from combicore.jit import kernel

_MAX_CLAUSE_LENGTH = 4  # longer clauses seldom become unit from one literal
_MAX_CLAUSES = 3 * 10**6
_VISITS_PER_LITERAL = 3000
_VISITS = 2 * 10**7


class _Occurrences(NamedTuple):
    """Literals are slots here: 2v for v, and 2v + 1 for ¬v, so that negation flips the lowest bit."""

    clauses: Int32s
    """A row for each short clause, filled up with slot 0, which is always false."""
    first: Int64s
    """For each slot, a cell of `clauses` that holds it, or -1."""
    following: Int32s
    """For each cell, the next that holds the same slot, or -1."""


class MutexGraph:
    """What some clauses say about the literals they hold. Its work is rationed, so it may miss a mutex."""

    def __init__(self, blocks: Sequence[CNF], num_vars: int) -> None:
        size = min(_MAX_CLAUSES, sum(block.num_clauses for block in blocks)) * _MAX_CLAUSE_LENGTH
        self._num_vars = num_vars
        self._occurrences = _Occurrences(
            np.zeros(size, np.int32), np.full(2 * num_vars + 2, -1, np.int64), np.empty(size, np.int32)
        )
        end = 0
        for block in blocks:
            end = _index(block.literals, block.offsets, *self._occurrences, end)
        self._is_true = np.zeros(2 * num_vars + 2, np.bool_)
        self._is_true[1] = True
        self._clique_of = np.full(2 * num_vars + 2, -1, np.int64)
        self._visits_left = _VISITS if end else 0

    def cliques(self, literals: Sequence[int]) -> list[list[int]]:
        """Disjoint sets of two or more of the distinct `literals`, in each of which at most one is true."""
        if self._visits_left <= 0:
            return []
        known = [literal for literal in literals if abs(literal) <= self._num_vars]
        numbers = np.empty(len(known), np.int64)
        self._visits_left -= _cover(
            np.array(known, np.int64), *self._occurrences, self._is_true, self._clique_of, numbers
        )
        cliques: dict[int, list[int]] = {}
        for literal, number in zip(known, numbers.tolist(), strict=True):
            cliques.setdefault(number, []).append(literal)
        return [clique for clique in cliques.values() if len(clique) > 1]


@kernel
def _slot(literal: int) -> int:
    return 2 * abs(literal) + (literal < 0)


@kernel
def _index(
    literals: Int32s, offsets: Int64s, clauses: Int32s, first: Int64s, following: Int32s, end: int
) -> int:
    """Add the short clauses of a block after the cell `end`, and return the new end."""
    for clause in range(len(offsets) - 1):
        length = offsets[clause + 1] - offsets[clause]
        if 1 < length <= _MAX_CLAUSE_LENGTH and end < len(clauses):
            for cell in range(end, end + length):
                slot = clauses[cell] = _slot(literals[offsets[clause] + cell - end] + 0)
                following[cell], first[slot] = first[slot], cell
            end += _MAX_CLAUSE_LENGTH
    return end


@kernel
def _propagate(
    clauses: Int32s, first: Int64s, following: Int32s, is_true: Bools, trail: Int64s
) -> tuple[int, int]:
    """Extend a trail of one true slot with its consequences. Returns its length, and the clauses visited."""
    length, head, visits = 1, 0, 0
    while head < length:
        cell = first[trail[head] ^ 1]
        while cell >= 0 and visits < _VISITS_PER_LITERAL:
            start, unfalsified, last = cell - cell % _MAX_CLAUSE_LENGTH, 0, 0
            for slot in clauses[start : start + _MAX_CLAUSE_LENGTH]:
                if not is_true[slot ^ 1]:
                    unfalsified, last = unfalsified + 1, slot
            if unfalsified == 1 and not is_true[last]:
                is_true[last], trail[length] = True, last
                length += 1
            cell, visits = following[cell], visits + 1
        head += 1
    return length, visits


@kernel
def _cover(
    literals: Int64s,
    clauses: Int32s,
    first: Int64s,
    following: Int32s,
    is_true: Bools,
    clique_of: Int64s,
    numbers: Int64s,
) -> int:
    """Give each literal the number of its clique. `is_true` and `clique_of` are left as they were."""
    sizes, falsified = np.zeros(len(literals), np.int64), np.zeros(len(literals), np.int64)
    trail, visits = np.empty(_VISITS_PER_LITERAL + 1, np.int64), 0
    for position, literal in enumerate(literals):
        trail[0], is_true[_slot(literal)] = _slot(literal), True
        length = 1
        if visits < _VISITS:
            length, spent = _propagate(clauses, first, following, is_true, trail)
            visits += spent
        chosen = position
        for slot in trail[:length]:
            clique = clique_of[slot ^ 1]
            if clique >= 0:
                falsified[clique] += 1
                if falsified[clique] == sizes[clique]:
                    chosen = min(chosen, clique)
        for slot in trail[:length]:
            is_true[slot], falsified[clique_of[slot ^ 1]] = False, 0
        numbers[position] = clique_of[_slot(literal)] = chosen
        sizes[chosen] += 1
    for literal in literals:
        clique_of[_slot(literal)] = -1
    return visits
