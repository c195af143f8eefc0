"""Orders for the variables, which decide the size of a circuit, and an estimate to choose between them.

Each order lists causes before their effects: a choice comes after the body that it is conjoined with.
"""

import math
from enum import IntEnum, auto

from dplastar.counting.graph import Graph
from dplastar.engine.formula import Gate
from dplastar.native.compiling import entry, routine, struct
from dplastar.native.containers import Ranked, dequeue, enqueue, fill
from dplastar.native.primitives import pop, push
from dplastar.native.structs import NONE, Owner, Vector


class Strategy(IntEnum):
    DEEPEST_FIRST = 0
    """Depth first from the lowest root, into the highest input. Suits trees and time series."""
    AS_WRITTEN = auto()
    """Depth first in the order of the program."""
    BY_HEIGHT = auto()
    """Layer by layer, from the leaves. Suits grids."""
    BY_DISTANCE = auto()
    """Breadth first from the roots, and then reversed. Suits cycles."""


@struct
class Planner(Owner):
    seen: Vector[int]
    stack: Vector[int]
    heap: Vector[Ranked]
    times: Vector[int]
    changes: Vector[int]


@routine
def place_leaves(graph: Graph, index: int) -> None:
    """Append to the order the variables of a leaf, or of the leaves that feed a gate."""
    vertex = graph.vertices[index]
    for position in range(vertex.first_input - 1, vertex.end_input):
        leaf = vertex if position < vertex.first_input else graph.vertices[graph.inputs[position] >> 1]
        if leaf.gate == Gate.LEAF and graph.variables[leaf.variable].level == NONE:
            graph.variables[leaf.variable].level = graph.order.size
            push(graph.order, leaf.variable)


@routine
def place_roots(graph: Graph) -> None:
    for index in range(graph.roots.size):
        place_leaves(graph, graph.roots[index] >> 1)


@routine
def sole_user(graph: Graph, index: int) -> int:
    """The gate that an AND gate feeds, if it feeds no other. Otherwise NONE."""
    vertex = graph.vertices[index]
    if vertex.gate != Gate.AND or vertex.end_user - vertex.first_user != 1:
        return NONE
    return graph.users[vertex.first_user] >> 1


@routine
def _stack_ranked(planner: Planner) -> None:
    while planner.heap.size:
        push(planner.stack, dequeue(planner.heap))


@routine
def _depth_first(graph: Graph, planner: Planner, by_height: bool) -> None:
    """On the stack, ~v stands for leaving v."""
    for index in range(graph.roots.size):
        root = graph.roots[index] >> 1
        enqueue(planner.heap, -graph.vertices[root].height if by_height else 0, root)
    _stack_ranked(planner)
    while planner.stack.size:
        index = pop(planner.stack)
        if index < 0:
            place_leaves(graph, ~index)
        elif not planner.seen[index]:
            planner.seen[index] = 1
            push(planner.stack, ~index)
            for position in range(graph.vertices[index].first_input, graph.vertices[index].end_input):
                child = graph.inputs[position] >> 1
                height = graph.vertices[child].height
                if height and not planner.seen[child]:
                    enqueue(
                        planner.heap, height - position / graph.inputs.size if by_height else -position, child
                    )
            _stack_ranked(planner)


@routine
def _by_height(graph: Graph, planner: Planner) -> None:
    """A gate with one user goes with that user, so that the rules for one atom stay together."""
    count = graph.vertices.size
    fill(planner.times, count, 0)
    for index in range(count - 1, -1, -1):
        vertex = graph.vertices[index]
        user = sole_user(graph, index)
        planner.times[index] = planner.times[user] if user > index else vertex.height * count + index
        if vertex.gate != Gate.LEAF:
            enqueue(planner.heap, planner.times[index], index)
    while planner.heap.size:
        place_leaves(graph, dequeue(planner.heap))


@routine
def _by_distance(graph: Graph, planner: Planner) -> None:
    """An AND gate is no further than its user, for the same reason."""
    queue, taken = planner.times, 0
    queue.size = 0
    for root in range(graph.roots.size):
        push(queue, graph.roots[root] >> 1)
        while taken < queue.size:
            push(planner.stack, queue[taken])
            taken += 1
            while planner.stack.size:
                index = pop(planner.stack)
                if planner.seen[index]:
                    continue
                planner.seen[index] = 1
                place_leaves(graph, index)
                for position in range(graph.vertices[index].first_input, graph.vertices[index].end_input):
                    child = graph.inputs[position] >> 1
                    push(planner.stack if graph.vertices[child].gate == Gate.AND else queue, child)
    for level in range(graph.order.size):
        graph.variables[graph.order[level]].level = graph.order.size - 1 - level
    for variable in range(graph.variables.size):
        graph.order[graph.variables[variable].level] = variable


@routine
def log_size(graph: Graph, planner: Planner) -> float:
    """Estimate log Σ 2^w over the levels, where w counts the vertices whose value must be remembered.

    A vertex with one user is absorbed into it at once. Any other waits until its last user is done.
    """
    times, changes = planner.times, planner.changes
    fill(times, graph.vertices.size, 0)
    fill(changes, graph.order.size + 1, 0)
    for index in range(graph.vertices.size):
        vertex = graph.vertices[index]
        if vertex.gate == Gate.LEAF:
            times[index] = graph.variables[vertex.variable].level
        for position in range(vertex.first_input, vertex.end_input):
            times[index] = max(times[index], times[graph.inputs[position] >> 1])
    for index in range(graph.vertices.size):
        vertex, start, end = graph.vertices[index], times[index], times[index]
        for position in range(vertex.first_input, vertex.end_input):
            source = graph.vertices[graph.inputs[position] >> 1]
            if source.end_user - source.first_user == 1:
                start = min(start, times[graph.inputs[position] >> 1])
        if vertex.end_user - vertex.first_user > 1:
            for position in range(vertex.first_user, vertex.end_user):
                end = max(end, times[graph.users[position] >> 1])
        changes[start] += 1
        changes[end] -= 1
    width, widest, total = 0, 0, 1.0
    for level in range(graph.order.size):
        width += changes[level]
        total = total * math.exp2(float(min(widest - width, 0))) + math.exp2(float(min(width - widest, 0)))
        widest = max(widest, width)
    return widest + math.log2(total)


@routine
def clear_order(graph: Graph) -> None:
    graph.order.size = 0
    for variable in range(graph.variables.size):
        graph.variables[variable].level = NONE


@entry
def arrange(graph: Graph, planner: Planner, strategy: int) -> float:
    """Order the variables, and return the estimate."""
    clear_order(graph)
    fill(planner.seen, graph.vertices.size, 0)
    if strategy == Strategy.BY_HEIGHT:
        _by_height(graph, planner)
    elif strategy == Strategy.BY_DISTANCE:
        _by_distance(graph, planner)
    else:
        _depth_first(graph, planner, strategy == Strategy.DEEPEST_FIRST)
    place_roots(graph)
    return log_size(graph, planner)
