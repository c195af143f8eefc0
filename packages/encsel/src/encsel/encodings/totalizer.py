"""`ggtd` and `ggt`: the generalised totalizer (Joshi, Martins and Manquinho; Bofill and others).

Each node of a tree over the groups has a literal for each sum up to the bound that its groups can reach.
`ggtd` balances the tree. `ggt` joins first the two nodes whose sums coincide most, which keeps nodes small.
Unlike `tree`, a literal stands for one sum and implies no other, so there are no order clauses.
"""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from combicore.arrays import Int32s, Int64s
from combicore.jit import kernel
from encsel.encodings.formula import MAX_CONSTRAINT_CLAUSES, Formula
from encsel.encodings.normal_form import Group, Inequality, to_arrays
from encsel.encodings.sink import FALSE, TRUE, Header, can_afford, emit, fresh
from encsel.encodings.sorted_sets import last_at_most, sums_within

_RIVALS = 32  # comparing all pairs of nodes would take quadratic time, so this many neighbours compete
_SUMS_COMPARED = 64
_PAIRS_PER_CLAUSE = 4  # sums are worked out for more pairs than end up as clauses


class Plan(NamedTuple):
    """A tree whose first nodes are the groups, and whose last is the root."""

    children: Int64s
    """Two for each join, in the order of the joins."""
    sums: Int64s
    """Node n has the ascending `sums[offsets[n]:offsets[n + 1]]`, from 0. The root has only 0."""
    offsets: Int64s


def encode(formula: Formula, inequality: Inequality, limit: int, is_balanced: bool = False) -> None:
    groups = sorted(inequality.groups, key=lambda group: group.weights[-1])
    inequality = inequality._replace(groups=groups)
    write(formula, inequality, plan(formula, inequality, limit, is_balanced), limit)


def plan(formula: Formula, inequality: Inequality, limit: int, is_balanced: bool) -> Plan:
    weights, _, offsets = to_arrays([Group(sorted(set(group.weights)), ()) for group in inequality.groups])
    return Plan(*formula.run(_plan, limit, weights, offsets, inequality.bound, is_balanced))


def write(formula: Formula, inequality: Inequality, tree: Plan, limit: int) -> None:
    """The groups must have exactly the weights of the leaves. A sum counts as the nearest one below it."""
    literals = [literal for group in inequality.groups for literal in (TRUE, *_per_weight(formula, group))]
    formula.run(_write, limit, *tree, np.array(literals, np.int64), inequality.bound, inequality.guard)


def _per_weight(formula: Formula, group: Group) -> Sequence[int]:
    """For each distinct weight, a literal that its members imply."""
    if len(group.literals) < 2:
        return group.literals
    merged = []
    for _, run in groupby(zip(group.weights, group.literals, strict=True), itemgetter(0)):
        members = [literal for _, literal in run]
        if group.is_ladder or len(members) == 1:
            merged.append(members[0])
            continue
        merged.append(formula.fresh())
        for literal in members:
            formula.add(-literal, merged[-1])
    return merged


@kernel
def _spread(left: Int64s, right: Int64s, bound: int) -> float:
    """The share of pairs that give a sum of their own, judged by the lowest."""
    left, right = left[:_SUMS_COMPARED], right[:_SUMS_COMPARED]
    return len(sums_within(left, right, 0, bound)) / (len(left) * len(right))


@kernel
def _join_closest(
    sink: Int32s, nodes: list[Int64s], rivals: Int64s, keep: int, children: Int64s, bound: int
) -> None:
    """Join `rivals` until `keep` are left, marking those that are gone with -1."""
    size = len(rivals) if can_afford(sink, 0) else 0
    spreads = np.zeros((size, size))  # zero until known
    for _ in range(size - keep):
        first = second = -1
        for i in range(size):
            for j in range(i if rivals[i] >= 0 else 0):
                if rivals[j] >= 0:
                    if size > 2 and not spreads[i, j]:
                        spreads[i, j] = _spread(nodes[rivals[i]], nodes[rivals[j]], bound)
                    if first < 0 or spreads[i, j] < spreads[second, first]:
                        first, second = j, i
        left, right = nodes[rivals[first]], nodes[rivals[second]]
        is_root = len(nodes) == len(children)
        sink[Header.ALLOWANCE.value] -= min(
            len(left) * len(right) // _PAIRS_PER_CLAUSE, MAX_CONSTRAINT_CLAUSES + 1
        )
        if not can_afford(sink, 0):
            return
        join = 2 * len(nodes) - len(children) - 2
        children[join], children[join + 1] = rivals[first], rivals[second]
        rivals[first], rivals[second] = len(nodes), -1
        nodes.append(left[:1] if is_root else sums_within(left, right, 0, bound))
        for other in range(size):
            spreads[first, other] = spreads[other, first] = 0


@kernel
def flattened(nodes: list[Int64s]) -> tuple[Int64s, Int64s]:
    offsets = np.zeros(len(nodes) + 1, np.int64)
    for number, node in enumerate(nodes):
        offsets[number + 1] = offsets[number] + len(node)
    sums = np.empty(offsets[-1], np.int64)
    for number, node in enumerate(nodes):
        for position, value in enumerate(node):
            sums[offsets[number] + position] = value
    return sums, offsets


@kernel
def _plan(
    sink: Int32s, weights: Int64s, offsets: Int64s, bound: int, is_balanced: bool
) -> tuple[Int64s, Int64s, Int64s]:
    """In each round, every run of rivals is joined to half its size. Runs of two give a balanced tree."""
    count, width = len(offsets) - 1, 2 if is_balanced else _RIVALS
    nodes = [weights[offsets[leaf] : offsets[leaf + 1]] for leaf in range(count)]
    children, tops = np.empty(2 * count - 2, np.int64), np.arange(count)
    while count > 1 and can_afford(sink, 0):
        for start in range(0, count, width):
            rivals = tops[start : min(start + width, count)]
            _join_closest(
                sink, nodes, rivals, (len(rivals) + 1) // 2 if count > width else 1, children, bound
            )
        previous, count = count, 0
        for top in tops[:previous]:
            if top >= 0:
                tops[count] = top
                count += 1
    sums, starts = flattened(nodes)
    return children, sums, starts


@kernel
def _write(
    sink: Int32s, children: Int64s, sums: Int64s, offsets: Int64s, leaves: Int64s, bound: int, guard: int
) -> None:
    literals = np.empty(len(sums), np.int64)
    for cell in range(len(sums)):
        literals[cell] = leaves[cell] if cell < len(leaves) else fresh(sink) if sums[cell] else TRUE
    for join in range(len(children) // 2):
        left, right, node = children[2 * join], children[2 * join + 1], len(children) // 2 + 1 + join
        own = sums[offsets[node] : offsets[node + 1]]
        for i in range(offsets[left], offsets[left + 1]):
            for j in range(offsets[right], offsets[right + 1] if can_afford(sink, 0) else 0):
                total = sums[i] + sums[j]
                reached = FALSE if total > bound else literals[offsets[node] + last_at_most(own, total)]
                emit(sink, (-guard if total > bound else FALSE, -literals[i], -literals[j], reached))
