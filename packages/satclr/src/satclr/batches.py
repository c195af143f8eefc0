"""What users pass as formulas, cut into batches of a size that suits the work."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from combicore.arrays import offsets_of
from combicore.cnf import CNF, CNFBatch
from combicore.errors import InputError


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


def in_groups(formulas: CNF | Iterable[CNF], literals: int) -> Iterator[CNFBatch]:
    """Batches that each end with the formula that brings them to so many `literals`. Reads as it goes."""
    if isinstance(formulas, CNFBatch):
        yield from _slices(formulas, literals)
        return
    group, size = [], 0
    for cnf in each_cnf(formulas):
        group.append(cnf)
        size += len(cnf.literals)
        if size >= literals:
            yield CNFBatch.from_cnfs(group)
            group, size = [], 0
    if group:
        yield CNFBatch.from_cnfs(group)


def _slices(batch: CNFBatch, literals: int) -> Iterator[CNFBatch]:
    starts, first = batch.clause_offsets[batch.formula_offsets], 0
    while first < len(batch):
        end = min(int(np.searchsorted(starts, starts[first] + literals)), len(batch))
        clauses = batch.formula_offsets[first : end + 1]
        offsets = batch.clause_offsets[clauses[0] : clauses[-1] + 1] - starts[first]
        part = batch.literals[starts[first] : starts[end]]
        yield CNFBatch(part, offsets, clauses - clauses[0], batch.num_vars[first:end])
        first = end


def joined(batches: Sequence[CNFBatch]) -> CNFBatch:
    batches = batches or [CNFBatch.from_cnfs([])]
    return CNFBatch(
        np.concatenate([batch.literals for batch in batches]),
        offsets_of(np.concatenate([np.diff(batch.clause_offsets) for batch in batches])),
        offsets_of(np.concatenate([np.diff(batch.formula_offsets) for batch in batches])),
        np.concatenate([batch.num_vars for batch in batches]),
    )
