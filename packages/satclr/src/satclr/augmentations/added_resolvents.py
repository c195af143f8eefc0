"""`cr`: add the resolvents of random pairs of clauses. They are implied, so the models stay the same.

Pairs are drawn, not listed, as there can be quadratically many. A pair is passed over if it gives a
tautology, or is so much wider than the average that its copies would take more than linear memory.
"""

from typing import NamedTuple

import numpy as np

from combicore.arrays import Int32s, Int64s, offsets_of
from combicore.jit import kernel
from satclr.augmentations.occurrences import Occurrences, occurrences_in
from satclr.augmentations.resolution import set_marks, write_resolvent
from satclr.clause_set import NONE, ClauseSet

_DRAWS_PER_RESOLVENT = 32
_MAX_PAIR_IN_MEAN_WIDTHS = 8


class _Pivots(NamedTuple):
    """The occurrences whose literal has a negation. Formula `f` has `offsets[f]` up to `offsets[f + 1]`."""

    literals: Int64s
    clauses: Int64s
    offsets: Int64s


def add_resolvents(clauses: ClauseSet, rate: float, rng: np.random.Generator) -> ClauseSet:
    """Add up to `rate` times as many clauses as each formula has, rounded up."""
    occurrences = occurrences_in(clauses)
    pivots = _pivots_in(clauses, occurrences)
    quotas = clauses.share_by_formula(clauses.clause_owners, rate) * (np.diff(pivots.offsets) > 0)
    owners = np.arange(clauses.num_formulas).repeat(quotas)
    clause_counts = clauses.count_by_formula(clauses.clause_owners)
    limits = _MAX_PAIR_IN_MEAN_WIDTHS * clauses.sizes() // np.maximum(clause_counts, 1)
    literals, widths = np.empty(limits[owners].sum(), np.int32), np.empty_like(owners)
    _resolve(clauses.literals, clauses.offsets, occurrences, pivots, owners, limits, rng, literals, widths)
    found = widths != NONE
    return clauses.extended(literals[: widths[found].sum()], widths[found], owners[found])


def _pivots_in(clauses: ClauseSet, occurrences: Occurrences) -> _Pivots:
    counts = np.diff(occurrences.starts)
    literals = np.arange(len(counts)).repeat(counts)
    usable = np.flatnonzero(counts[literals ^ 1])
    owners = clauses.clause_owners[occurrences.clauses[usable]]
    usable = usable[np.argsort(owners, kind="stable")]
    return _Pivots(
        literals[usable], occurrences.clauses[usable], offsets_of(clauses.count_by_formula(owners))
    )


@kernel
def _resolve(
    literals: Int32s,
    offsets: Int64s,
    occurrences: Occurrences,
    pivots: _Pivots,
    owners: Int64s,
    limits: Int64s,
    rng: np.random.Generator,
    output: Int32s,
    widths: Int64s,
) -> None:
    """Write a resolvent for each entry of `owners` into `output`. Its width is NONE if no draw gave one."""
    starts = occurrences.starts
    marked, size = np.zeros(len(starts), np.bool_), 0
    for index, owner in enumerate(owners):
        widths[index] = NONE
        for _ in range(_DRAWS_PER_RESOLVENT):
            drawn = _between(pivots.offsets, owner, rng)
            pivot, clause = pivots.literals[drawn], pivots.clauses[drawn]
            other = occurrences.clauses[_between(starts, pivot ^ 1, rng)]
            first, second = (offsets[clause], offsets[clause + 1]), (offsets[other], offsets[other + 1])
            if first[1] - first[0] + second[1] - second[0] > limits[owner]:
                continue
            set_marks(marked, literals, first[0], first[1], True)
            end = write_resolvent(literals, first, second, pivot, marked, output, size)
            set_marks(marked, literals, first[0], first[1], False)
            if end != NONE:
                widths[index], size = end - size, end
                break


@kernel
def _between(offsets: Int64s, run: int, rng: np.random.Generator) -> int:
    """A random index in one of the runs that `offsets` delimits."""
    return offsets[run] + int(rng.random() * (offsets[run + 1] - offsets[run]))
