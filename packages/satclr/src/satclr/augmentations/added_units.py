"""`au`: the reverse of unit propagation.

A literal on a fresh variable becomes a unit clause. Its negation, being false, joins some of the clauses, and
new random clauses that hold the literal itself are true. Whole-array operations do all of it.
"""

import numpy as np

from satclr.clause_set import ClauseSet


def add_units(clauses: ClauseSet, rate: float, rng: np.random.Generator) -> ClauseSet:
    """Give each formula one unit. Each clause gains its negation with probability `rate`, and with the same
    probability is copied with random signs and the unit's literal.
    """
    formulas, count = np.arange(clauses.num_formulas), len(clauses.clause_owners)
    units = 2 * (len(clauses.names) + formulas) + rng.integers(2, size=len(formulas))
    clauses = clauses.with_fresh_variables(np.ones_like(formulas))
    copies = clauses.take(np.flatnonzero(rng.random(count) < rate))
    signs = rng.integers(2, size=len(copies.literals), dtype=np.int32)
    copies = copies._replace(literals=copies.literals ^ signs)
    copies = copies.appended(np.arange(len(copies.widths)), units[copies.clause_owners])
    weakened = np.flatnonzero(rng.random(count) < rate)
    clauses = clauses.appended(weakened, units[clauses.clause_owners[weakened]] ^ 1)
    clauses = clauses.extended(copies.literals, copies.widths, copies.clause_owners)
    return clauses.extended(units.astype(np.int32), np.ones_like(formulas), formulas)
