"""One pseudo-Boolean constraint as clauses, for people who build their own formula with PySAT."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

from combicore.cnf import CNF
from combicore.csp.constraints import Linear
from combicore.csp.domain import BOOLEAN
from combicore.csp.expression import as_integer
from combicore.deadline import Deadline
from combicore.errors import InputError, LimitError
from encsel.encodings.formula import Formula
from encsel.encodings.normal_form import Group, weighted
from encsel.encodings.sink import TRUE
from encsel.encodings.sums import Sum, SumEncoder
from encsel.presolve.problem import Problem
from encsel.selection.policy import AnySelector, Policy
from encsel.translate.survey import Survey

MAX_LITERAL = 10**9
_MIN_CLAUSES_TO_SELECT = 5000  # below this, asking the selector would take longer than it could save


def encode_linear(
    literals: Iterable[int],
    weights: Iterable[int],
    comparison: str,
    bound: int,
    encoding: str = "auto",
    vpool: Any = None,
    amo_groups: Iterable[Iterable[int]] = (),
    selector: AnySelector = None,
) -> CNF:
    """Clauses that can be satisfied exactly when Σ weight · literal compares so with `bound`.

    New variables come from `vpool`, a PySAT `IDPool`, or else follow the highest of `literals`. Constraints
    that go into one formula must share a pool. At most one literal of each of `amo_groups` may be true: the
    clauses say so too, and the sum's are the fewer for it.
    """
    policy = Policy.of(encoding, selector)
    literals, weights = list(map(as_integer, literals)), list(map(as_integer, weights))
    if len(literals) != len(weights):
        raise InputError(f"there are {len(weights)} weights for {len(literals)} literals")
    exclusive = [list(dict.fromkeys(map(as_integer, group))) for group in amo_groups]
    mentioned = [*literals, *chain.from_iterable(exclusive)]
    if 0 in mentioned:
        raise InputError("0 is not a literal")
    highest = max([0, *map(abs, mentioned), *_reserved(vpool)])
    if highest > MAX_LITERAL:
        raise LimitError(f"variable {highest:,} is above the limit of {MAX_LITERAL:,}")
    linear = Linear.comparing(weights, literals, "==" if comparison == "=" else comparison, as_integer(bound))
    encoder = SumEncoder(Formula(highest), sums=1)
    for group in exclusive:
        encoder.at_most_one(group)
    constant, groups = _groups(linear)
    encoder.post(groups, linear.relation, linear.bound - constant, TRUE, is_boolean=True)
    if policy.named or policy.selector or sum(map(_diagram_size, encoder.waiting)) >= _MIN_CLAUSES_TO_SELECT:
        alone = Problem([BOOLEAN] * len(literals), [replace(linear, variables=range(len(literals)))], {})
        encoder.configuration = policy.choose(Survey(alone, encoder.waiting, [], len(groups)))
    encoder.flush(Deadline())
    if vpool is not None:
        vpool.top = encoder.formula.num_vars
    return encoder.formula.take_as_one()


def _diagram_size(each: Sum) -> int:
    groups, bound, _ = each.terms
    return min(len(groups) * bound, 2 ** len(groups))


def _reserved(vpool: Any) -> list[int]:
    """The top of the pool, and the end of each interval that it was told to keep clear of."""
    return [] if vpool is None else [vpool.top, *(end for _, end in vpool._occupied)]


def _groups(linear: Linear) -> tuple[int, list[Group]]:
    """The sum as a constant and a group for each variable. Here `linear` holds SAT literals."""
    terms, constant = linear.terms(), 0
    if len(set(map(abs, linear.variables))) < len(linear.variables):
        coefficients: dict[int, int] = defaultdict(int)
        for weight, literal in terms:
            coefficients[abs(literal)] += weight if literal > 0 else -weight
            constant += 0 if literal > 0 else weight
        terms = zip(coefficients.values(), coefficients, strict=True)
    parts = [weighted(weight, literal) for weight, literal in terms if weight]
    return constant + sum([least for least, _ in parts]), [group for _, group in parts]
