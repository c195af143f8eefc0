"""The form that every encoding takes: a sum of groups, at most a bound.

A group adds the largest weight among its true literals, or nothing. That covers both things a model has:
a set of literals of which at most one is true, and a ladder such as an order-encoded integer, in which
each literal implies the one before. Either fact is enforced elsewhere.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from math import gcd
from typing import NamedTuple

import numpy as np

from combicore.arrays import Int64s
from encsel.encodings.formula import Formula, TooLarge
from encsel.encodings.sink import FALSE, TRUE, as_array

_MAX_KERNEL_SUM = 2**62


class Group(NamedTuple):
    weights: Sequence[int]
    """Positive and ascending; strictly so in a ladder."""
    literals: Sequence[int]
    is_ladder: bool = True
    """A single literal counts as a ladder."""

    def mirrored(self) -> "Group":
        """The ladder for what this ladder lacks of its top weight."""
        top = self.weights[-1]
        weights = [top - weight for weight in reversed(self.weights[:-1])]
        return Group([*weights, top], [-literal for literal in reversed(self.literals)])


def weighted(coefficient: int, literal: int) -> tuple[int, Group]:
    """A term with a coefficient other than 0, as its least value and a group for the rest."""
    if coefficient > 0:
        return 0, Group((coefficient,), (literal,))
    return coefficient, Group((-coefficient,), (-literal,))


def reach(groups: Sequence[Group]) -> int:
    """The greatest value of the sum."""
    return sum([group.weights[-1] for group in groups])


def common_divisor(groups: Sequence[Group]) -> int:
    divisor = 0
    for group in groups:
        if (divisor := gcd(divisor, *group.weights)) == 1:
            break
    return divisor or 1


def divided(groups: Sequence[Group], divisor: int) -> Sequence[Group]:
    if divisor == 1:
        return groups
    return [group._replace(weights=[weight // divisor for weight in group.weights]) for group in groups]


class Inequality(NamedTuple):
    """If `guard` is true, the groups sum to at most `bound`."""

    groups: Sequence[Group]
    bound: int
    guard: int = TRUE


def normalise(formula: Formula, inequality: Inequality) -> Inequality | None:
    """An inequality that can go either way, in lowest terms, or None if clauses added here say it all."""
    groups, bound, guard = inequality
    if bound < 0:
        formula.add(-guard)
        return None
    tops = [group.weights[-1] for group in groups]
    if max(tops, default=0) > bound:
        groups = forbid_heavy_literals(formula, groups, bound, guard)
        tops = [group.weights[-1] for group in groups]
    if (excess := sum(tops) - bound) <= 0:
        return None
    if max(tops) > excess:
        groups = [_saturated(group, excess) for group in groups]
        bound = reach(groups) - excess
    divisor = common_divisor(groups)
    return Inequality(divided(groups, divisor), bound // divisor, guard)


def forbid_heavy_literals(formula: Formula, groups: Sequence[Group], bound: int, guard: int) -> list[Group]:
    light = []
    for group in groups:
        if group.weights[-1] > bound:
            cut = bisect_right(group.weights, bound)
            for literal in group.literals[cut : cut + 1 if group.is_ladder else None]:
                formula.add(-guard, -literal)
            group = Group(group.weights[:cut], group.literals[:cut], group.is_ladder or cut == 1)
        if group.weights:
            light.append(group)
    return light


def _saturated(group: Group, excess: int) -> Group:
    """A group that stays `excess` below its top satisfies the inequality alone, so lower values are alike."""
    floor = group.weights[-1] - excess
    if floor <= 0:
        return group
    cut = bisect_right(group.weights, floor)
    weights = [weight - floor for weight in group.weights[cut:]]
    return Group(weights, group.literals[cut:], group.is_ladder or len(weights) == 1)


def part_literals(formula: Formula, group: Group, parts_of: Callable[[int], Iterable[int]]) -> dict[int, int]:
    """For each part of a weight, such as a bit, a literal that is implied when the group's weight has it."""
    if len(group.literals) == 1:
        return dict.fromkeys(parts_of(group.weights[0]), group.literals[0])
    literals: dict[int, int] = defaultdict(formula.fresh)
    # A step of a ladder counts only if it is the highest that is true.
    higher = [*group.literals[1:], FALSE] if group.is_ladder else [FALSE] * len(group.literals)
    cells: list[int] = []
    for weight, literal, above in zip(group.weights, group.literals, higher, strict=True):
        for part in parts_of(weight):
            cells += (-literal, above, literals[part], 0)
    formula.extend(cells)
    return dict(literals)


def to_arrays(groups: Sequence[Group]) -> tuple[Int64s, Int64s, Int64s]:
    """Weights, literals and where each group starts, with weight 0 and literal TRUE leading each."""
    weights: list[int] = []
    literals: list[int] = []
    offsets, total = [0], 0
    for own_weights, own_literals, _ in groups:
        weights.append(0)
        weights += own_weights
        literals.append(TRUE)
        literals += own_literals
        offsets.append(len(weights))
        total += weights[-1]
    if total >= _MAX_KERNEL_SUM:
        raise TooLarge("the sum does not fit 64 bits")
    cells = as_array(weights + literals + offsets, np.int64)
    return cells[: len(weights)], cells[len(weights) : -len(offsets)], cells[-len(offsets) :]
