"""About how many clauses each encoding would take, which the paper's features leave a selector to infer."""

import math
from collections.abc import Sequence
from itertools import accumulate
from operator import mul

from encsel.encodings import ggpw
from encsel.encodings.normal_form import Group, reach
from encsel.encodings.sums import Sum
from encsel.features.aggregates import MAX_VALUE, Features, aggregated, sample_of
from encsel.translate.survey import Survey

_CLAUSES_PER_ADDED_BIT = 10
# `tree` stands for the generalised totalizers too, which join the same sets of sums.
_ESTIMATES = ("tree", "mdd", "gswc", "ggpw", "glpw", "gmto")
_RATIOS = (("tree", "mdd"), ("tree", "ggpw"), ("mdd", "ggpw"))


def size_features(survey: Survey) -> Features:
    kinds = {
        "pb": survey.sums_of(is_boolean=True),
        "li": survey.sums_of(is_boolean=False),
        "cost": survey.objective,
    }
    features: Features = {"size_variables": survey.sat_variables}
    for kind, sums in kinds.items():
        features |= _of_kind(f"size_{kind}", sums)
    return features


def _of_kind(prefix: str, sums: Sequence[Sum]) -> Features:
    sample = sample_of(sums)
    estimates = [_estimates(each.grouped.groups or each.terms.groups, each.grouped.bound) for each in sample]
    features = aggregated(f"{prefix}_equation", [each.is_equation for each in sample], "mn")
    features |= aggregated(f"{prefix}_groups", [len(each.grouped.groups) for each in sample], "max")
    for column, name in enumerate(_ESTIMATES):
        sizes = [min(each[column], MAX_VALUE) for each in estimates]
        features |= aggregated(f"{prefix}_{name}", sizes, "sum max", len(sums))
    for one, other in _RATIOS:
        ratio = features[f"{prefix}_{one}_sum"] / (1 + features[f"{prefix}_{other}_sum"])
        features[f"{prefix}_{one}_over_{other}"] = ratio
    return features


def _estimates(groups: Sequence[Group], bound: int) -> tuple[int, ...]:
    """In the order of `_ESTIMATES`."""
    groups = sorted(groups, key=lambda group: -group.weights[-1])
    total = reach(groups)
    bound = max(1, min(bound, total - bound))  # no more partial sums than this are undecided at once
    sizes = [len(group.weights) + 1 for group in groups]
    spent = accumulate((group.weights[-1] for group in groups[:-1]), initial=0)
    windows = [min(each, total - each, bound) + 1 for each in spent]
    # A layer of a diagram has no more nodes than there are paths to it, or from it.
    widths = map(min, windows, _paths(sizes, bound), reversed(_paths(sizes[::-1], bound)))
    diagram, counter = sum(map(mul, widths, sizes)), sum(map(mul, windows, sizes))
    watchdog, adders = ggpw.estimate(groups), _CLAUSES_PER_ADDED_BIT * len(groups) * bound.bit_length()
    return _tree(groups, bound), diagram, counter, watchdog, watchdog * len(groups) // 2, adders


def _paths(sizes: list[int], bound: int) -> list[int]:
    return list(accumulate(sizes[:-1], lambda paths, size: min(paths * size, bound + 1), initial=1))


def _tree(groups: Sequence[Group], bound: int) -> int:
    """Join neighbours level by level. A node is its number of values, its top and their common divisor."""
    nodes = [(len(weights) + 1, weights[-1], math.gcd(*weights[:2])) for weights, _, _ in reversed(groups)]
    clauses = 0
    while len(nodes) > 2:
        joined = []
        for (count, top, step), (others, other_top, other_step) in zip(nodes[::2], nodes[1::2], strict=False):
            clauses += count * others
            step = math.gcd(step, other_step)
            joined.append(
                (min(count * others, min(top + other_top, bound) // step + 1), top + other_top, step)
            )
        nodes = joined + nodes[2 * len(joined) :]
    return clauses + nodes[0][0]
