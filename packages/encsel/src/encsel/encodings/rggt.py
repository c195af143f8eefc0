"""`rggt`: the reduced generalised totalizer (Bofill, Coll, Suy, Villaret and others).

From the root of a `ggt` tree downwards, neighbouring sums share a literal if no sum of their sibling tells
them apart. A group that is left with one interval does not matter. It is dropped, and the tree is planned
again.
"""

from bisect import bisect_right

import numpy as np

from combicore.arrays import Int64s
from combicore.jit import kernel
from encsel.encodings import totalizer
from encsel.encodings.formula import Formula
from encsel.encodings.normal_form import Group, Inequality
from encsel.encodings.sorted_sets import last_at_most
from encsel.encodings.totalizer import Plan, flattened

_MAX_PLANS = 8


def encode(formula: Formula, inequality: Inequality, limit: int) -> None:
    groups = list(inequality.groups)
    for plans in range(1, _MAX_PLANS + 1):
        groups.sort(key=lambda group: group.weights[-1])
        full = totalizer.plan(formula, inequality._replace(groups=groups), limit, is_balanced=False)
        tree = Plan(full.children, *_reduced(*full, inequality.bound))
        rounded = [
            _rounded(group, tree.sums[start:end].tolist())
            for group, start, end in zip(groups, tree.offsets, tree.offsets[1:], strict=False)
        ]
        groups = [group for group in rounded if group.weights]
        if len(groups) == len(rounded) or plans == _MAX_PLANS:
            totalizer.write(formula, inequality._replace(groups=rounded), tree, limit)
            break


def _rounded(group: Group, starts: list[int]) -> Group:
    """The group with each weight lowered to the start of its interval."""
    weights = [starts[bisect_right(starts, weight) - 1] for weight in group.weights]
    cut = bisect_right(weights, 0)
    return Group(weights[cut:], group.literals[cut:], group.is_ladder)


@kernel
def _interval_starts(sums: Int64s, sibling: Int64s, parent_starts: Int64s, bound: int) -> Int64s:
    starts, count = np.zeros(len(sums), np.int64), 1
    for position in range(1, len(sums)):
        for other in sibling:
            lower, upper = sums[position - 1] + other, sums[position] + other
            if lower > bound:
                break
            if upper > bound or parent_starts[last_at_most(parent_starts, upper)] > lower:
                starts[count] = sums[position]
                count += 1
                break
    return starts[:count]


@kernel
def _reduced(children: Int64s, sums: Int64s, offsets: Int64s, bound: int) -> tuple[Int64s, Int64s]:
    """The sums and offsets of a plan that keeps only the start of each interval."""
    nodes = [sums[offsets[node] : offsets[node + 1]] for node in range(len(offsets) - 1)]
    for join in range(len(children) // 2 - 1, -1, -1):
        left, right = nodes[children[2 * join]], nodes[children[2 * join + 1]]
        parent = nodes[len(children) // 2 + 1 + join]
        nodes[children[2 * join]] = _interval_starts(left, right, parent, bound)
        nodes[children[2 * join + 1]] = _interval_starts(right, left, parent, bound)
    return flattened(nodes)
