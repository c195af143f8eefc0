"""Four families that choose which variables each clause holds, and toss a coin for every sign.

Each takes the nearest clause-variable pairs by some distance. An exponential number over a weight is the
distance under which the nearest are a weighted sample without replacement.
"""

import numpy as np

from combicore.arrays import Bools, Floats, offsets_of
from combicore.cnf import CNFBatch

_WIDTH = 3
_LINKS_PER_CLAUSE = 4
_VARIABLE_EXPONENT, _CLAUSE_EXPONENT = 1.7, 3.2
# Clauses for each variable at which about half the formulas of the paper's sizes are satisfiable.
_POWER_LAW_RATIO, _DOUBLE_POWER_LAW_RATIO, _POPULARITY_RATIO = 4.1, 1.8, 2.9
_OWN_NEAREST = 2


def uniform(count: int, variables: int, rng: np.random.Generator) -> CNFBatch:
    """Random 3-SAT at the threshold that Crawford and Auton fitted."""
    clauses = round(4.258 * variables + 58.26 * variables ** (-2 / 3))
    return _formulas(_nearest(rng.random((count, clauses, variables)), _WIDTH), rng)


def power_law(count: int, variables: int, rng: np.random.Generator) -> CNFBatch:
    """3-SAT in which a few variables are in most clauses (Ansótegui, Bonet and Levy)."""
    shape = count, round(_POWER_LAW_RATIO * variables), variables
    distances = rng.standard_exponential(shape) / _weights(variables, _VARIABLE_EXPONENT)
    return _formulas(_nearest(distances, _WIDTH), rng)


def double_power_law(count: int, variables: int, rng: np.random.Generator) -> CNFBatch:
    """Clause widths follow a power law too."""
    clauses = round(_DOUBLE_POWER_LAW_RATIO * variables)
    weights = np.outer(_weights(clauses, _CLAUSE_EXPONENT), _weights(variables, _VARIABLE_EXPONENT))
    return _formulas(_nearest_pairs(rng.standard_exponential((count, clauses, variables)) / weights), rng)


def popularity_similarity(count: int, variables: int, rng: np.random.Generator) -> CNFBatch:
    """Clauses prefer early variables and those at a similar angle (Giráldez-Cru and Levy)."""
    clauses = round(_POPULARITY_RATIO * variables)
    turns = abs(rng.random((count, clauses, 1)) - rng.random((count, 1, variables)))
    distances = np.minimum(turns, 1 - turns) * np.outer(
        np.arange(1.0, clauses + 1), np.arange(1.0, variables + 1)
    )
    own = _nearest(distances, _OWN_NEAREST)
    return _formulas(own | _nearest_pairs(np.where(own, np.inf, distances)), rng)


def _weights(count: int, exponent: float) -> Floats:
    return (count / np.arange(1, count + 1)) ** (1 / (exponent - 1))


def _nearest(distances: Floats, count: int) -> Bools:
    return distances <= np.partition(distances, count - 1)[..., count - 1 : count]


def _nearest_pairs(distances: Floats) -> Bools:
    count, clauses, _ = distances.shape
    return _nearest(distances.reshape(count, -1), _LINKS_PER_CLAUSE * clauses).reshape(distances.shape)


def _formulas(holds: Bools, rng: np.random.Generator) -> CNFBatch:
    """`holds[f, c, v]` says whether clause `c` of formula `f` holds variable `v`. Empty clauses go."""
    count, _, variables = holds.shape
    widths, names = holds.sum(axis=2), np.flatnonzero(holds) % variables + 1
    literals = (names * rng.choice([-1, 1], len(names))).astype(np.int32)
    offsets = offsets_of(widths[widths > 0]), offsets_of((widths > 0).sum(axis=1))
    return CNFBatch(literals, *offsets, np.full(count, variables))
