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
_NARROW_LAYER = 64

Layer = tuple[Int64s, Int64s]
"""Ascending budgets, and the node for each."""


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
def _edges_ahead(budgets: Int64s, weights: Int64s, offsets: Int64s, rest: int) -> int:
    """At least this many leave a layer's `budgets` and those below: the ones along a single path."""
    edges = spent = 0
    for layer in range(len(offsets) - 1):
        still_open = first_at_least(budgets, spent + rest) - first_at_least(budgets, spent)
        edges += still_open * (offsets[layer + 1] - offsets[layer])
        top = weights[offsets[layer + 1] - 1]
        rest -= top
        if 2 * (budgets[len(budgets) // 2] - spent) > rest + top:
            spent += top
    return edges


@kernel(_nrt=False)
def _encode_layer(
    sink: Int32s, layer: Layer, group: tuple[Int64s, Int64s, bool], below: Layer, cursors: Int64s
) -> None:
    """Fill in a layer's nodes. `cursors` has two rows of zeros, with a cell for each weight."""
    (budgets, nodes), (weights, literals, is_ladder) = layer, group
    found, children = cursors[0], cursors[1]
    for position, budget in enumerate(budgets):
        is_new = False
        for member, weight in enumerate(weights):
            at = found[member]
            while at < len(below[0]) and below[0][at] < budget - weight:
                at += 1
            found[member] = at
            child = FALSE if budget < weight else below[1][at] if at < len(below[1]) else TRUE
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
    budgets, edges, widest = [np.full(1, bound, np.int64)], 0, _NARROW_LAYER
    for layer in range(len(is_ladder)):
        members = weights[offsets[layer] : offsets[layer + 1]]
        if len(budgets[layer]) > 2 * widest:
            widest, ahead = len(budgets[layer]), _edges_ahead(budgets[layer], weights, offsets[layer:], rest)
            can_afford(sink, (edges + ahead) // _EDGES_PER_CLAUSE)
        edges += len(budgets[layer]) * len(members)
        if not can_afford(sink, edges // _EDGES_PER_CLAUSE):
            return
        rest -= members[-1]
        budgets.append(_next_budgets(budgets[layer], members, rest))
    nodes = budgets[-1]  # empty, as every budget is settled below the last layer
    for layer in range(len(is_ladder) - 1, -1, -1):
        start, end = offsets[layer], offsets[layer + 1]
        group = (weights[start:end], literals[start:end], is_ladder[layer])
        below, nodes = (budgets[layer + 1], nodes), np.empty(len(budgets[layer]), np.int64)
        _encode_layer(sink, (budgets[layer], nodes), group, below, np.zeros((2, end - start), np.int64))
        if not can_afford(sink, 0):
            return
    emit(sink, (-guard, nodes[0]))
