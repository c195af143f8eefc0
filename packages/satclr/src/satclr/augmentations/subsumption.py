"""`sc`: remove every clause that contains another, and all but the first of equal clauses.

Clauses are visited from short to long and compared only with those kept so far, each of which is filed under
its rarest literal (Zhang's one-watch scheme). After elimination most clauses are subsumed, so this reads far
less than searching the full occurrence lists for each clause's supersets would.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as unsigned  # an unsigned index needs no test for wrapping around

from combicore.arrays import Bools, Int32s, Int64s, offsets_of
from combicore.jit import kernel
from satclr.augmentations.resolution import set_marks
from satclr.clause_set import ClauseSet

_SIGNATURE_MASK = 63
_LITERAL_BITS, _MAX_KEY = 31, 2**63 - 1
_CLAUSES_PER_CALL = 2**16  # Ctrl-C is noticed between calls


class _Watches(NamedTuple):
    """The kept clauses filed under literal `l` are `clauses[starts[l]:ends[l]]`."""

    starts: Int64s
    ends: Int64s
    clauses: Int64s
    signatures: Int64s
    """Beside each clause, a bit for each of its literals, which rules out most pairs in one comparison."""


def remove_subsumed(clauses: ClauseSet) -> ClauseSet:
    literals, offsets, owners, widths = (
        clauses.literals,
        clauses.offsets,
        clauses.clause_owners,
        clauses.widths,
    )
    kept = np.zeros(len(widths), np.bool_)
    # An empty clause has no literal to be filed under, and subsumes the rest of its formula.
    empty = np.flatnonzero(widths == 0)
    refuted, first_empty = np.unique(owners[empty], return_index=True)
    kept[empty[first_empty]] = True
    order = np.flatnonzero(clauses.count_by_formula(refuted)[owners] == 0)
    order = order[_by_width(widths[order])]

    counts = clauses.occurrence_counts()
    rarest = _rarest_literals(literals, offsets, order, counts)
    starts = offsets_of(np.bincount(rarest, minlength=len(counts)))
    watches = _Watches(starts, starts.copy(), np.empty_like(order), np.empty_like(order))
    marked = np.zeros(len(counts), np.bool_)
    for start in range(0, len(order), _CLAUSES_PER_CALL):
        part = slice(start, start + _CLAUSES_PER_CALL)
        _keep_minimal(literals, offsets, order[part], rarest[part], watches, marked, kept)
    return clauses.take(np.flatnonzero(kept))


def _by_width(widths: Int64s) -> Int64s:
    # NumPy sorts integers of up to 16 bits by radix, in linear time.
    return np.argsort(widths.astype(np.min_scalar_type(widths.max(initial=0))), kind="stable")


@kernel
def _rarest_literals(literals: Int32s, offsets: Int64s, order: Int64s, counts: Int64s) -> Int32s:
    rarest = np.empty(len(order), np.int32)
    for index, clause in enumerate(order):
        position, end, best = offsets[clause], offsets[clause + 1], _MAX_KEY
        while position < end:
            literal = literals[unsigned(position)]
            best, position = min(best, counts[unsigned(literal)] << _LITERAL_BITS | literal), position + 1
        rarest[index] = best & (1 << _LITERAL_BITS) - 1
    return rarest


@kernel(_nrt=False)  # counting references to the inlined kernels' arrays would cost more than the work
def _keep_minimal(
    literals: Int32s,
    offsets: Int64s,
    order: Int64s,
    rarest: Int32s,
    watches: _Watches,
    marked: Bools,
    kept: Bools,
) -> None:
    """Keep and file each clause of `order` that contains no filed one. `marked` stays all false."""
    for index, clause in enumerate(order):
        start, end, signature = offsets[clause], offsets[clause + 1], 0
        for position in range(unsigned(start), unsigned(end)):
            signature |= 1 << (literals[position] & _SIGNATURE_MASK)
            marked[unsigned(literals[position])] = True
        subsumed, position = False, start
        while position < end and not subsumed:
            literal = unsigned(literals[unsigned(position)])
            watch, last = watches.starts[literal], watches.ends[literal]
            while watch < last and not subsumed:
                if not watches.signatures[unsigned(watch)] & ~signature:
                    other = watches.clauses[watch]
                    subsumed = _all_marked(marked, literals, offsets[other], offsets[other + 1])
                watch += 1
            position += 1
        set_marks(marked, literals, start, end, False)
        if not subsumed:
            watch = watches.ends[rarest[index]]
            watches.clauses[watch], watches.signatures[watch], kept[clause] = clause, signature, True
            watches.ends[rarest[index]] += 1


@kernel(inline="always")
def _all_marked(marked: Bools, literals: Int32s, position: int, end: int) -> bool:
    while position < end and marked[unsigned(literals[unsigned(position)])]:
        position += 1
    return position == end
