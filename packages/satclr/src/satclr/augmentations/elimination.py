"""`ve`: variable elimination (Davis and Putnam), which replaces a variable's clauses by their resolvents.

A solver eliminates a variable only if the formula shrinks. Here the aim is a formula that looks different, so
variables are picked at random and the formula may grow. A variable is skipped if resolving on it would read
more literals than its share of an allowance, which keeps time and memory linear.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as unsigned  # an unsigned index needs no test for wrapping around

from combicore.arrays import Bools, Int32s, Int64s
from combicore.jit import kernel
from satclr.augmentations.resolution import set_marks, write_resolvent
from satclr.clause_set import NONE, ClauseSet

# A formula's allowance: so many literals read for each of its own, and a base that lets small ones grow more.
_READS_PER_LITERAL = 16
_BASE_READS = 2**16
_FIRST_ROOM_PER_LITERAL = 4


class _Store(NamedTuple):
    """Clauses as in a `ClauseSet`, with room for more, and a linked list of each literal's positions."""

    literals: Int32s
    offsets: Int64s
    owners: Int64s
    pivots: Int64s
    """For each clause, the literal whose elimination removed it, or NONE."""
    clause_at: Int64s
    earlier: Int64s
    """For each position, the one before it that holds the same literal."""
    latest: Int64s
    """For each literal, its last position."""


def eliminate_variables(clauses: ClauseSet, rate: float, rng: np.random.Generator) -> ClauseSet:
    """Eliminate the share `rate` of each formula's variables, rounded up."""
    used = clauses.used_variables()
    candidates = used[np.argsort(clauses.variable_owners[used] + rng.random(len(used)))]
    quotas = clauses.share_by_formula(clauses.variable_owners[used], rate)
    allowances = (_READS_PER_LITERAL * clauses.sizes() + _BASE_READS) // np.maximum(quotas, 1)

    store, count = _store_of(clauses), len(clauses.clause_owners)
    room, turns = _FIRST_ROOM_PER_LITERAL * len(clauses.literals), np.empty(len(clauses.names), np.int64)
    turns[candidates] = np.arange(len(candidates))
    while len(candidates):
        store = _with_room(store, count, room)
        count, tried, needed = _eliminate(
            store, count, candidates, clauses.variable_owners, quotas, allowances
        )
        candidates, room = candidates[tried:], max(needed, len(store.literals))
    offsets, owners = store.offsets[: count + 1], store.owners[:count]
    grown = clauses._replace(literals=store.literals, offsets=offsets, clause_owners=owners)
    pivots = store.pivots[:count]
    removed = np.flatnonzero(pivots != NONE)
    removed = removed[np.argsort(turns[pivots[removed] >> 1], kind="stable")]
    return grown.noting(removed, pivots[removed]).take(np.flatnonzero(pivots == NONE))


def _store_of(clauses: ClauseSet) -> _Store:
    count, size = len(clauses.clause_owners), len(clauses.literals)
    store = _Store(
        clauses.literals,
        clauses.offsets,
        clauses.clause_owners,
        pivots=np.full(count, NONE),
        clause_at=np.empty(size, np.int64),
        earlier=np.empty(size, np.int64),
        latest=np.full(2 * len(clauses.names), NONE),
    )
    _link(store, 0, count)
    return store


def _with_room(store: _Store, count: int, room: int) -> _Store:
    """A copy of the first `count` clauses that has room for `room` more literals, and as many clauses."""
    size = store.offsets[count]
    filled = {"offsets": count + 1, "owners": count, "pivots": count}
    filled |= {"literals": size, "clause_at": size, "earlier": size}
    copies = {}
    for name, length in filled.items():
        array = getattr(store, name)
        copies[name] = np.empty(length + room, array.dtype)
        copies[name][:length] = array[:length]
    return store._replace(**copies)


@kernel
def _link(store: _Store, first: int, end: int) -> None:
    """Enter the clauses from `first` up to `end` in their literals' lists."""
    for clause in range(first, end):
        for position in range(unsigned(store.offsets[clause]), unsigned(store.offsets[clause + 1])):
            literal = unsigned(store.literals[position])
            store.clause_at[position], store.earlier[position] = clause, store.latest[literal]
            store.latest[literal] = position


@kernel
def _eliminate(
    store: _Store, count: int, candidates: Int64s, owners: Int64s, quotas: Int64s, allowances: Int64s
) -> tuple[int, int, int]:
    """Try candidates while room lasts. Returns the clause count, how many it tried and the room it needs."""
    marked, found = np.zeros(len(store.latest), np.bool_), np.empty(len(store.owners), np.int64)
    for tried, variable in enumerate(candidates):
        owner = owners[variable]
        if not quotas[owner]:
            continue
        positive, positive_size = _clauses_with(store, 2 * variable, found)
        negative, negative_size = _clauses_with(store, 2 * variable + 1, found[len(positive) :])
        reads = len(positive) * negative_size + len(negative) * positive_size
        if reads > allowances[owner]:
            continue
        if reads > min(len(store.literals) - store.offsets[count], len(store.owners) - count):
            return count, tried, reads
        first_new, count = (
            count,
            _replace_by_resolvents(store, count, 2 * variable, positive, negative, marked),
        )
        quotas[owner] -= 1
        if quotas[owner]:  # nothing looks for the resolvents of a formula's last elimination
            _link(store, first_new, count)
    return count, len(candidates), 0


@kernel
def _clauses_with(store: _Store, literal: int, found: Int64s) -> tuple[Int64s, int]:
    """The remaining clauses that hold `literal`, as the start of `found`, and the sum of their widths."""
    count = size = 0
    position = store.latest[literal]
    while position != NONE:
        clause = store.clause_at[position]
        if store.pivots[clause] == NONE:
            found[count] = clause
            count += 1
            size += store.offsets[clause + 1] - store.offsets[clause]
        position = store.earlier[position]
    return found[:count], size


@kernel(_nrt=False)  # counting references to the inlined kernels' arrays would cost more than the work
def _replace_by_resolvents(
    store: _Store, count: int, pivot: int, positive: Int64s, negative: Int64s, marked: Bools
) -> int:
    """Returns the new clause count. `marked` is all false before and after."""
    literals, offsets = store.literals, store.offsets
    for clause in positive:
        span = offsets[clause], offsets[clause + 1]
        set_marks(marked, literals, span[0], span[1], True)
        for other in negative:
            other_span = offsets[other], offsets[other + 1]
            end = write_resolvent(literals, span, other_span, pivot, marked, literals, offsets[count])
            if end != NONE:
                store.owners[count], store.pivots[count], offsets[count + 1] = store.owners[clause], NONE, end
                count += 1
        set_marks(marked, literals, span[0], span[1], False)
        store.pivots[clause] = pivot
    for other in negative:
        store.pivots[other] = pivot ^ 1
    return count
