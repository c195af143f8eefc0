"""One pseudo-Boolean constraint as clauses, for people who build their own formula with PySAT."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from combicore.arrays import offsets_of
from combicore.cnf import CNF
from combicore.csp.constraints import Linear
from combicore.csp.expression import as_integer
from combicore.errors import InputError, LimitError
from encsel.encodings.configuration import Configuration
from encsel.encodings.formula import Formula
from encsel.encodings.normal_form import Group, weighted
from encsel.encodings.sink import TRUE
from encsel.encodings.sums import SumEncoder

MAX_LITERAL = 10**9


def encode_linear(
    literals: Iterable[int],
    weights: Iterable[int],
    comparison: str,
    bound: int,
    encoding: str = "auto",
    vpool: Any = None,
) -> CNF:
    """Clauses that can be satisfied exactly when Σ weight · literal compares so with `bound`.

    New variables come from `vpool`, a PySAT `IDPool`, or else follow the highest of `literals`. Constraints
    that go into one formula must share a pool.
    """
    literals, weights = list(map(as_integer, literals)), list(map(as_integer, weights))
    if len(literals) != len(weights):
        raise InputError(f"there are {len(weights)} weights for {len(literals)} literals")
    if 0 in literals:
        raise InputError("0 is not a literal")
    highest = max([0, *map(abs, literals), *_reserved(vpool)])
    if highest > MAX_LITERAL:
        raise LimitError(f"variable {highest:,} is above the limit of {MAX_LITERAL:,}")
    linear = Linear.comparing(weights, literals, "==" if comparison == "=" else comparison, as_integer(bound))
    encoder = SumEncoder(Formula(highest), Configuration.parse(encoding), sums=1)
    constant, groups = _groups(linear)
    encoder.post(groups, linear.relation, linear.bound - constant, TRUE, is_boolean=True)
    if vpool is not None:
        vpool.top = encoder.formula.num_vars
    return _joined(encoder.formula)


def _reserved(vpool: Any) -> list[int]:
    """The top of the pool, and the end of each interval that it was told to keep clear of."""
    return [] if vpool is None else [vpool.top, *(end for _, end in vpool._occupied)]


def _groups(linear: Linear) -> tuple[int, list[Group]]:
    """The sum as a constant and a group for each variable. Here `linear` holds SAT literals."""
    coefficients: dict[int, int] = {}
    constant = 0
    for weight, literal in linear.terms():
        coefficients[abs(literal)] = coefficients.get(abs(literal), 0) + (weight if literal > 0 else -weight)
        constant += 0 if literal > 0 else weight
    terms = [weighted(coefficient, variable) for variable, coefficient in coefficients.items() if coefficient]
    return constant + sum(least for least, _ in terms), [group for _, group in terms]


def _joined(formula: Formula) -> CNF:
    blocks = [CNF.from_lists([]), *formula.take()]
    literals = np.concatenate([block.literals for block in blocks])
    offsets = offsets_of(np.concatenate([np.diff(block.offsets) for block in blocks]))
    return CNF.unchecked(literals, offsets, formula.num_vars)
