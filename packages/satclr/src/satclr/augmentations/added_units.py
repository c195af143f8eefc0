"""`au`: the reverse of unit propagation.

A literal on a fresh variable becomes a unit clause. Its negation, being false, joins some of the clauses, and
new random clauses that hold the literal itself are true. Whole-array operations do all of it.
"""

import numpy as np

from combicore.arrays import Int64s, offsets_of
from combicore.cnf import MAX_VARIABLE
from combicore.errors import LimitError
from satclr.clause_set import ClauseSet


def add_units(clauses: ClauseSet, rate: float, rng: np.random.Generator) -> ClauseSet:
    """Give each formula one unit. Each clause gains its negation with probability `rate`, and with the same
    probability is copied with random signs and the unit's literal.
    """
    if (clauses.declared_variables == MAX_VARIABLE).any():
        raise LimitError(f"`au` needs a fresh variable, and the formula has the limit of {MAX_VARIABLE:,}")
    formulas, count = np.arange(clauses.num_formulas), len(clauses.clause_owners)
    units = 2 * (len(clauses.names) + formulas) + rng.integers(2, size=len(formulas))
    clauses = clauses._replace(
        variable_owners=np.concatenate((clauses.variable_owners, formulas)),
        names=np.concatenate((clauses.names, clauses.declared_variables + 1), dtype=np.int32),
        declared_variables=clauses.declared_variables + 1,
    )
    copies = clauses.take(np.flatnonzero(rng.random(count) < rate))
    signs = rng.integers(2, size=len(copies.literals), dtype=np.int32)
    copies = _appended(
        copies._replace(literals=copies.literals ^ signs), np.arange(len(copies.widths)), units
    )
    clauses = _appended(clauses, np.flatnonzero(rng.random(count) < rate), units ^ 1)
    clauses = clauses.extended(copies.literals, copies.widths, copies.clause_owners)
    return clauses.extended(units.astype(np.int32), np.ones_like(formulas), formulas)


def _appended(clauses: ClauseSet, chosen: Int64s, literal_by_formula: Int64s) -> ClauseSet:
    """With its formula's literal at the end of each chosen clause."""
    added, widths = literal_by_formula[clauses.clause_owners[chosen]], clauses.widths
    widths[chosen] += 1
    literals = np.insert(clauses.literals, clauses.offsets[chosen + 1], added)
    return clauses._replace(literals=literals, offsets=offsets_of(widths))
