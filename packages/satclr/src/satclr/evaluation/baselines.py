"""Features that need no training: counts, and what belief propagation finds."""

from collections.abc import Iterable
from math import exp, log, log1p

import numpy as np

from combicore.arrays import Floats, Int32s, Int64s
from combicore.cnf import CNF
from combicore.jit import kernel
from satclr.batches import as_batch, each_cnf
from satclr.clause_set import ClauseSet

_SWEEPS, _DAMPING = 200, 0.5
_TINY, _MAX_LOG = 1e-12, 100.0
_COUNTED_WIDTHS = (1, 2, 3)


def static_features(cnfs: Iterable[CNF]) -> Floats:
    """Sizes, and the spread of widths, degrees and signs, after SATzilla's cheap features."""
    return np.array([_static_row(cnf) for cnf in each_cnf(cnfs)])


def _static_row(cnf: CNF) -> list[float]:
    widths, (_, variables) = np.diff(cnf.offsets), np.unique(abs(cnf.literals), return_inverse=True)
    degrees, plain = np.bincount(variables), np.bincount(variables, cnf.literals > 0)
    row = [len(widths), len(degrees), len(widths) / max(len(degrees), 1), float(np.exp2(-widths).sum())]
    row += [int((widths == width).sum()) for width in _COUNTED_WIDTHS]
    for values in (widths, degrees, abs(2 * plain / degrees - 1)):
        row += [values.mean(), values.std(), values.min(), values.max()] if len(values) else [0] * 4
    return row


def belief_features(cnfs: Iterable[CNF]) -> Floats:
    """Bethe's estimate of the log of the model count, the mean polarisation, and the clauses that the rounded
    beliefs violate. Each comes plain and compressed, as a linear model cannot do that itself.
    """
    rows = []
    for cnf in each_cnf(cnfs):
        clauses = ClauseSet.from_batch(as_batch([cnf]))
        log_models, odds = _propagate_beliefs(clauses.literals, clauses.offsets, len(clauses.names))
        is_true = np.column_stack((odds > 0, odds <= 0)).ravel()
        violated = (clauses.count_by_clause(is_true[clauses.literals]) == 0).sum()
        rows.append([log_models, abs(np.tanh(odds / 2)).sum() / max(len(odds), 1), violated])
    return np.column_stack((rows, np.arcsinh(rows)))


@kernel(error_model="numpy")
def _propagate_beliefs(literals: Int32s, offsets: Int64s, variables: int) -> tuple[float, Floats]:
    """Bethe's estimate, and each variable's log odds of being true.

    `slack` is a clause's message to a literal: the chance that another of its literals is true. `falsity` is
    the literal's answer: its chance of being false without that clause.
    """
    slack, falsity = np.ones(len(literals)), np.empty(len(literals))
    log_weights, log_models = np.zeros(2 * variables), 0.0  # of each literal's being false
    for sweep in range(_SWEEPS + 1):
        ratios = [
            exp(min(log_weights[literal ^ 1] - log_weights[literal], _MAX_LOG))
            for literal in range(2 * variables)
        ]
        for clause in range(len(offsets) - 1):
            violation = 1.0
            for position in range(offsets[clause], offsets[clause + 1]):
                falsity[position] = 1 / (1 + ratios[literals[position]] * slack[position])
                violation *= falsity[position]
            for position in range(offsets[clause], offsets[clause + 1]):
                if sweep < _SWEEPS:
                    fresh = max(1 - violation / falsity[position], _TINY)
                    slack[position] = _DAMPING * slack[position] + (1 - _DAMPING) * fresh
                else:
                    log_models -= log(max(1 - falsity[position] * (1 - slack[position]), _TINY))
            log_models += log(max(1 - violation, _TINY)) if sweep == _SWEEPS else 0
        log_weights = np.zeros(2 * variables)
        for position, literal in enumerate(literals):
            log_weights[literal] += log(slack[position])
    odds = np.empty(variables)
    for variable in range(variables):
        if_false, if_true = log_weights[2 * variable], log_weights[2 * variable + 1]
        odds[variable] = if_true - if_false
        log_models += max(if_true, if_false) + log1p(exp(-abs(odds[variable])))
    return log_models, odds
