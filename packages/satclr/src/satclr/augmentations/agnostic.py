"""The augmentations of graph contrastive learning, which know nothing of logic and may change the label.

They are the control in the paper's experiment. None of them makes an empty clause, which would give it away.
"""

import numpy as np

from combicore.arrays import Bools, Int64s, offsets_of
from satclr.augmentations.pieces import Cutter
from satclr.clause_set import ClauseSet


def drop_clauses(clauses: ClauseSet, rate: float, rng: np.random.Generator) -> ClauseSet:
    """`dc`: remove each clause with probability `rate`."""
    return clauses.take(np.flatnonzero(rng.random(len(clauses.clause_owners)) >= rate))


def drop_variables(clauses: ClauseSet, rate: float, rng: np.random.Generator) -> ClauseSet:
    """`dv`: strike each variable from all its clauses with probability `rate`."""
    return _keep_links(clauses, (rng.random(len(clauses.names)) >= rate)[clauses.literals >> 1])


def add_variables(clauses: ClauseSet, rate: float, rng: np.random.Generator) -> ClauseSet:
    """`av`: add `rate` times as many variables, and `rate` times as many literals on them."""
    counts = clauses.share_by_formula(clauses.variable_owners[clauses.used_variables()], rate)
    fresh = len(clauses.names) + np.arange(counts.sum())
    return _add_links(clauses.with_fresh_variables(counts), fresh, rate, rng)


def perturb_links(clauses: ClauseSet, rate: float, rng: np.random.Generator) -> ClauseSet:
    """`lp`: remove each occurrence of a literal with probability `rate`, and add about as many."""
    clauses = _add_links(clauses, clauses.used_variables(), rate, rng)
    return _keep_links(clauses, rng.random(len(clauses.literals)) >= rate / (1 + rate))


def take_subgraph(clauses: ClauseSet, rate: float, rng: np.random.Generator) -> ClauseSet:
    """`sg`: keep a connected piece with all but the share `rate` of the literals."""
    cutter, sizes = Cutter(clauses), np.ceil((1 - rate) * clauses.sizes()).astype(np.int64)
    pieces = [cutter.piece(formula, size, rng) for formula, size in enumerate(sizes.tolist())]
    return cutter.clauses.take(np.sort(np.concatenate(pieces)))


def _keep_links(clauses: ClauseSet, kept: Bools) -> ClauseSet:
    thinned = clauses.keep_literals(kept)
    return thinned.take(np.flatnonzero((thinned.widths > 0) | (clauses.widths == 0)))


def _add_links(clauses: ClauseSet, variables: Int64s, rate: float, rng: np.random.Generator) -> ClauseSet:
    """For each literal, with probability `rate`, its clause gains one on its formula's `variables`."""
    chosen = np.arange(len(clauses.widths)).repeat(rng.binomial(clauses.widths, rate))
    variables = variables[np.argsort(clauses.variable_owners[variables], kind="stable")]
    starts = offsets_of(clauses.count_by_formula(clauses.variable_owners[variables]))
    owners = clauses.clause_owners[chosen]
    drawn = variables[rng.integers(starts[owners], starts[owners + 1])]
    return clauses.appended(chosen, 2 * drawn + rng.integers(2, size=len(drawn))).cleaned()
