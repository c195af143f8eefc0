"""`mdd`: a reduced decision diagram with a layer for each group (Abío and others; Bofill and others).

A node says that the groups from its layer on fit a remaining budget. Clauses: node → its child for "no
literal", and node ∧ x → its child for x. Propagation is as strong as it can be, and the size is at most
the number of literals times the bound.

Budgets are found from the top down and merged from the bottom up, which needs no search tree of intervals:
in ascending order, the budgets that stand for one node are neighbours.
"""

import numpy as np

from combicore.arrays import Bools, Int32s, Int64s
from combicore.jit import kernel
from encsel.encodings.formula import Formula
from encsel.encodings.normal_form import Inequality, reach, to_arrays
from encsel.encodings.sink import FALSE, TRUE, can_afford, emit, fresh
from encsel.encodings.sorted_sets import distinct, first_at_least

_EDGES_PER_CLAUSE = 3  # merging is not expected to save more than this


def encode(formula: Formula, inequality: Inequality, limit: int) -> None:
    groups = sorted(inequality.groups, key=lambda group: -group.weights[-1])
    is_ladder = np.array([group.is_ladder for group in groups])
    formula.run(
        _encode, limit, *to_arrays(groups), is_ladder, inequality.bound, reach(groups), inequality.guard
    )


@kernel
def _next_budgets(budgets: Int64s, weights: Int64s, rest: int) -> Int64s:
    """What can be left after a layer, where the `rest` of the sum may or may not fit it."""
    left = np.empty(len(budgets) * len(weights), np.int64)
    count = top = 0
    for budget in budgets:
        for weight in weights:
            if 0 <= budget - weight < rest:
                left[count] = budget - weight
                top = max(top, left[count])
                count += 1
    return distinct(left[:count], 0, top)


@kernel
def _encode_layer(
    sink: Int32s, budgets: Int64s, group: tuple[Int64s, Int64s, bool], below: tuple[Int64s, Int64s]
) -> Int64s:
    """The node for each budget, given the budgets and nodes of the layer `below`."""
    weights, literals, is_ladder = group
    nodes, children = np.empty(len(budgets), np.int64), np.zeros(len(weights), np.int64)
    for position, budget in enumerate(budgets):
        is_new = False
        for member, weight in enumerate(weights):
            found = first_at_least(below[0], budget - weight)
            child = FALSE if budget < weight else below[1][found] if found < len(below[1]) else TRUE
            is_new |= child != children[member]
            children[member] = child
        if not is_new:
            nodes[position] = nodes[position - 1]
        elif children[0] == children[-1]:
            nodes[position] = children[0]
        else:
            node = nodes[position] = fresh(sink)
            for member in range(len(weights)):
                if member == 0 or children[member] != children[member - 1 if is_ladder else 0]:
                    emit(sink, (-node, -literals[member], children[member]))
    return nodes


@kernel
def _encode(
    sink: Int32s,
    weights: Int64s,
    literals: Int64s,
    offsets: Int64s,
    is_ladder: Bools,
    bound: int,
    rest: int,
    guard: int,
) -> None:
    """`rest` is the greatest value of the sum, which must exceed `bound`."""
    budgets, edges = [np.full(1, bound, np.int64)], 0
    for layer in range(len(is_ladder)):
        members = weights[offsets[layer] : offsets[layer + 1]]
        edges += len(budgets[layer]) * len(members)
        if not can_afford(sink, edges // _EDGES_PER_CLAUSE):
            return
        rest -= members[-1]
        budgets.append(_next_budgets(budgets[layer], members, rest))
    nodes = budgets[-1]  # empty, as every budget is settled below the last layer
    for layer in range(len(is_ladder) - 1, -1, -1):
        start, end = offsets[layer], offsets[layer + 1]
        group = (weights[start:end], literals[start:end], is_ladder[layer])
        nodes = _encode_layer(sink, budgets[layer], group, (budgets[layer + 1], nodes))
    emit(sink, (-guard, nodes[0]))
