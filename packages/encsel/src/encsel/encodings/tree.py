"""`tree`: replace the two terms of smallest range by an order-encoded integer for their sum, repeatedly.

This is Savile Row's default (Nightingale and others), a totalizer over integers. Unlike the others it
encodes an equation with one set of variables for both directions, and offers a literal for each bound of
the sum. Its size grows with the product of the ranges it joins.

In the kernels a node is two arrays, its values in ascending order and the literal for "at least" each.
The first of those is TRUE. A node leaves out the values that settle the constraint either way.
"""

from collections.abc import Sequence

import numpy as np

from combicore.arrays import Int32s, Int64s
from combicore.jit import kernel
from encsel.encodings.formula import Formula
from encsel.encodings.normal_form import Group, Inequality, reach, to_arrays
from encsel.encodings.sink import FALSE, TRUE, can_afford, emit, fresh
from encsel.encodings.sorted_sets import first_at_least, sums_within

Node = tuple[Int64s, Int64s]

_ROOT_TERMS = 3  # the last three are linked directly, with no variables for their sum
_NOTHING = Group((), ())
_PAIRS_PER_CLAUSE = 16  # a root is abandoned if even this many pairs of values to a clause are too many


def encode(formula: Formula, inequality: Inequality, limit: int, is_equation: bool = False) -> None:
    """An equation needs ladders, and a bound that the sum can reach or pass."""
    groups, bound, guard = inequality
    leaves = _leaves(formula, groups, _ROOT_TERMS)
    formula.run(_encode_comparison, limit, *leaves, bound, reach(groups) - bound, guard, is_equation)


def encode_sum(formula: Formula, groups: Sequence[Group], bound: int, limit: int) -> Group:
    """Hold the sum to `bound`, and return a ladder that is at least the sum."""
    values, literals = formula.run(_encode_sum, limit, *_leaves(formula, groups, 1), bound, reach(groups))
    return Group(values[1:].tolist(), literals[1:].tolist())


def _leaves(formula: Formula, groups: Sequence[Group], at_least: int) -> tuple[Int64s, Int64s, Int64s]:
    ladders = sorted((_as_ladder(formula, group) for group in groups), key=lambda group: group.weights[-1])
    return to_arrays([_NOTHING] * (at_least - len(ladders)) + ladders)


def _as_ladder(formula: Formula, group: Group) -> Group:
    if group.is_ladder:
        return group
    weights = list(dict.fromkeys(group.weights))
    steps = dict(zip(weights, formula.fresh_ladder(len(weights)), strict=True))
    for weight, literal in zip(group.weights, group.literals, strict=True):
        formula.add(-literal, steps[weight])
    return Group(weights, list(steps.values()))


@kernel
def _literal_at(literals: Int64s, position: int) -> int:
    return literals[position] if position < len(literals) else FALSE


@kernel(_nrt=False)
def _link_upwards(sink: Int32s, left: Node, right: Node, total: Node, guard: int, definer: int) -> None:
    """left + right ≤ total. `guard` switches the clauses that forbid, and `definer` those that define."""
    for i in range(len(left[0])):
        if not can_afford(sink, 0):
            return
        reached = position = 0
        for j in range(len(right[0])):
            value = left[0][i] + right[0][j]
            position += total[0][position] < value  # one step is enough where the sums are dense
            if position < len(total[0]) and total[0][position] < value:
                position = first_at_least(total[0], value)
            if position == len(total[0]):
                emit(sink, (-guard, -left[1][i], -right[1][j], FALSE))
                break
            if position > reached:
                emit(sink, (-definer, -left[1][i], -right[1][j], total[1][position]))
                reached = position


@kernel
def _subtracted(node: Node, minuend: int) -> Node:
    """The node for `minuend` less this one."""
    size = len(node[0])
    values, literals = np.empty(size, np.int64), np.empty(size, np.int64)
    for position in range(size):
        values[position] = minuend - node[0][size - 1 - position]
        literals[position] = -_literal_at(node[1], size - position)
    return values, literals


@kernel
def _link(sink: Int32s, left: Node, right: Node, total: Node, guard: int, definer: int, exact: bool) -> None:
    _link_upwards(sink, left, right, total, guard, definer)
    if exact:
        left, right, total = _subtracted(left, 0), _subtracted(right, 0), _subtracted(total, 0)
        _link_upwards(sink, left, right, total, guard, definer)


@kernel
def _join(sink: Int32s, left: Node, right: Node, floor: int, ceiling: int, guard: int, exact: bool) -> Node:
    if not can_afford(sink, len(left[0]) * len(right[0]) // 2):
        return left
    values = sums_within(left[0], right[0], floor, ceiling)
    literals = np.empty(len(values), np.int64)
    literals[0] = TRUE
    for position in range(1, len(values)):
        literals[position] = fresh(sink)
        emit(sink, (-literals[position], literals[position - 1]))
    _link(sink, left, right, (values, literals), guard, TRUE, exact)
    return values, literals


@kernel
def _reduce(
    sink: Int32s,
    leaves: tuple[Int64s, Int64s, Int64s],
    keep: int,
    bound: int,
    excess: int,
    guard: int,
    exact: bool,
) -> list[Node]:
    """Join nodes until `keep` are left. `excess` is how far the sum can pass the least value that matters.

    Leaves come sorted by reach and joins are made in that order, so the smallest heads one of two queues.
    """
    weights, literals, offsets = leaves
    count = len(offsets) - 1
    nodes = [
        (weights[offsets[g] : offsets[g + 1]], literals[offsets[g] : offsets[g + 1]]) for g in range(count)
    ]
    reaches, pair = np.empty(2 * count, np.int64), np.empty(2, np.int64)
    for leaf in range(count):
        reaches[leaf] = weights[offsets[leaf + 1] - 1]
    leaf, join = 0, count
    for _ in range(count - keep):
        for side in range(2):
            if leaf < count and (join == len(nodes) or reaches[leaf] <= reaches[join]):
                pair[side], leaf = leaf, leaf + 1
            else:
                pair[side], join = join, join + 1
        top = reaches[len(nodes)] = reaches[pair[0]] + reaches[pair[1]]
        nodes.append(_join(sink, nodes[pair[0]], nodes[pair[1]], max(0, top - excess), bound, guard, exact))
    return [nodes[n] for n in range(len(nodes)) if leaf <= n < count or n >= join]


@kernel
def _encode_comparison(
    sink: Int32s,
    weights: Int64s,
    literals: Int64s,
    offsets: Int64s,
    bound: int,
    excess: int,
    guard: int,
    exact: bool,
) -> None:
    roots = _reduce(sink, (weights, literals, offsets), _ROOT_TERMS, bound, excess, guard, exact)
    left, right, longest = roots[0], roots[1], roots[2]
    if len(left[0]) > len(longest[0]):
        left, longest = longest, left
    if len(right[0]) > len(longest[0]):
        right, longest = longest, right
    if can_afford(sink, len(left[0]) * len(right[0]) // _PAIRS_PER_CLAUSE):
        _link(sink, left, right, _subtracted(longest, bound), guard, guard, exact)


@kernel
def _encode_sum(
    sink: Int32s, weights: Int64s, literals: Int64s, offsets: Int64s, bound: int, top: int
) -> Node:
    return _reduce(sink, (weights, literals, offsets), 1, bound, top, TRUE, False)[0]
