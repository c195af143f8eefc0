"""Improve an order by simulated annealing, for the formulas that are worth the time.

A unit is a gate together with the AND gates that feed only it: roughly an atom with its rules. A net is a
unit with the units that use it, or the units that share a variable. The units are lined up so that few nets
cross any gap. Without cycles, a unit stays behind those that it uses.
"""

import math

from dplastar.counting.graph import Graph
from dplastar.counting.ordering import Planner, clear_order, place_leaves, place_roots, sole_user
from dplastar.engine.formula import Gate
from dplastar.native.compiling import entry, routine, struct
from dplastar.native.containers import dequeue, enqueue, fill, mix
from dplastar.native.primitives import add, push
from dplastar.native.structs import NONE, Owner, Row, Vector

_LONGEST_MOVE = 24
_LARGEST_NET = 64
"""Larger nets cross most gaps in any order."""
_DRAW_BITS = 20
_DRAW_MASK = (1 << _DRAW_BITS) - 1


@struct
class Pin(Row):
    """A unit's membership of a net. Nets are numbered like their vertex, and then like their variable."""

    unit: int
    net: int
    next_of_unit: int
    next_of_net: int


@struct
class Annealer(Owner):
    unit_of: Vector[int]
    """By vertex. A unit is known by the gate that the others feed."""
    pins: Vector[Pin]
    first_of_unit: Vector[int]
    first_of_net: Vector[int]
    net_sizes: Vector[int]
    line: Vector[int]
    place: Vector[int]
    widths: Vector[int]
    """The nets that cross the gap after each place."""
    keeps_causes_first: bool
    draws: int
    work: int


@routine
def _join(annealer: Annealer, unit: int, net: int) -> None:
    pin = annealer.first_of_net[net]
    while pin != NONE and annealer.pins[pin].unit != unit and annealer.net_sizes[net] <= _LARGEST_NET:
        pin = annealer.pins[pin].next_of_net
    if pin == NONE or annealer.net_sizes[net] > _LARGEST_NET:
        after_unit, after_net = annealer.first_of_unit[unit], annealer.first_of_net[net]
        pin = add(annealer.pins, unit=unit, net=net, next_of_unit=after_unit, next_of_net=after_net)
        annealer.first_of_unit[unit] = annealer.first_of_net[net] = pin
        annealer.net_sizes[net] += 1


@routine
def _crossing(annealer: Annealer, unit: int, gap: int) -> int:
    """How many of a unit's nets cross a gap."""
    count, own = 0, annealer.first_of_unit[unit]
    while own != NONE:
        net = annealer.pins[own].net
        pin = annealer.first_of_net[net] if annealer.net_sizes[net] <= _LARGEST_NET else NONE
        before, after = False, False
        while pin != NONE:
            is_before = annealer.place[annealer.pins[pin].unit] <= gap
            before, after, pin = before | is_before, after | (not is_before), annealer.pins[pin].next_of_net
            annealer.work += 1
        count, own = count + (before & after), annealer.pins[own].next_of_unit
    return count


@entry
def start_annealing(graph: Graph, planner: Planner, annealer: Annealer) -> None:
    """Start from the order that `planner` made last."""
    count, unit_of = graph.vertices.size, annealer.unit_of
    annealer.keeps_causes_first = not graph.has_cycles
    fill(unit_of, count, 0)
    fill(annealer.place, count, 0)
    fill(annealer.first_of_unit, count, NONE)
    fill(annealer.first_of_net, count + graph.variables.size, NONE)
    fill(annealer.net_sizes, count + graph.variables.size, 0)
    for index in range(count - 1, -1, -1):
        user = sole_user(graph, index)
        while NONE < user < index and sole_user(graph, user) != NONE:  # back around a cycle
            user = sole_user(graph, user)
        unit_of[index] = index if user == NONE else unit_of[user] if user > index else user
    for index in range(count):
        vertex = graph.vertices[index]
        if unit_of[index] == index:
            net = count + vertex.variable if vertex.gate == Gate.LEAF else index
            if vertex.gate != Gate.LEAF:
                enqueue(planner.heap, planner.times[index] * count + index, index)
                _join(annealer, index, net)
            for position in range(vertex.first_user, vertex.end_user):
                _join(annealer, unit_of[graph.users[position] >> 1], net)
    while planner.heap.size:
        annealer.place[planner.heap[0].item] = annealer.line.size
        push(annealer.line, dequeue(planner.heap))
    width = 0
    for gap in range(annealer.line.size):
        width += _crossing(annealer, annealer.line[gap], gap) - _crossing(
            annealer, annealer.line[gap], gap - 1
        )
        push(annealer.widths, width)


@routine
def _may_swap(annealer: Annealer, gap: int) -> bool:
    if not 0 <= gap < annealer.line.size - 1:
        return False
    pin = annealer.first_of_unit[annealer.line[gap + 1]] if annealer.keeps_causes_first else NONE
    while pin != NONE and annealer.pins[pin].net != annealer.line[gap]:
        pin = annealer.pins[pin].next_of_unit
    return pin == NONE


@routine
def _swap(annealer: Annealer, gap: int) -> int:
    """Exchange the units around a gap, and return the change in the sum of squared widths."""
    left, right, before = annealer.line[gap], annealer.line[gap + 1], annealer.widths[gap]
    annealer.line[gap], annealer.line[gap + 1] = right, left
    annealer.place[left], annealer.place[right] = gap + 1, gap
    width = annealer.widths[gap - 1] if gap else 0
    width += _crossing(annealer, right, gap) - _crossing(annealer, right, gap - 1)
    annealer.widths[gap] = width
    return width * width - before * before


@routine
def _draw(annealer: Annealer) -> float:
    annealer.draws += 1
    return (0.5 + (mix(mix(0, annealer.draws), 0) & _DRAW_MASK)) / (1 << _DRAW_BITS)


@entry
def anneal(annealer: Annealer, temperature: float, until: int) -> None:
    """Move random units by random distances, and take back the moves that the temperature does not allow."""
    while annealer.work < until:
        direction = 1 if _draw(annealer) < 0.5 else -1
        gap = int(_draw(annealer) * annealer.line.size)
        distance, moved, change = int(_LONGEST_MOVE ** _draw(annealer)), 0, 0
        while moved < distance and _may_swap(annealer, gap):
            change, gap, moved = change + _swap(annealer, gap), gap + direction, moved + 1
        if change > -temperature * math.log(_draw(annealer)):
            for _ in range(moved):
                gap -= direction
                _swap(annealer, gap)
        annealer.work += 8


@entry
def adopt_order(graph: Graph, planner: Planner, annealer: Annealer) -> None:
    clear_order(graph)
    for index in range(graph.vertices.size):
        if graph.vertices[index].gate != Gate.LEAF:
            enqueue(
                planner.heap, annealer.place[annealer.unit_of[index]] * graph.vertices.size + index, index
            )
    while planner.heap.size:
        place_leaves(graph, dequeue(planner.heap))
    place_roots(graph)
