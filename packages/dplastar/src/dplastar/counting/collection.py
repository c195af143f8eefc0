"""Many circuits end to end, and the values and gradients of a batch of them in one pass.

A circuit names its variables by their distributions, so it serves any example and any parameters. Values are
plain products, which is ten times faster than log space. One that comes near underflow is redone there.
"""

import math
from typing import NamedTuple

import numpy as np

from combicore.arrays import Floats, Int64s
from combicore.jit import kernel
from dplastar.counting.circuit import Circuit
from dplastar.counting.graph import Graph
from dplastar.counting.wiring import END, START, Edge, Wiring
from dplastar.engine.frontier import Search
from dplastar.engine.machine import Machine
from dplastar.engine.requests import clause_of, keep, request
from dplastar.native.compiling import entry, routine, struct
from dplastar.native.primitives import add, push, resize
from dplastar.native.structs import Owner, Row, Vector

_SMALLEST_PLAIN = 1e-250


@struct
class Use(Row):
    """A variable of a circuit. The values of its variables, end to end, are a circuit's labels from 1 on."""

    clause: int
    distribution: int
    size: int


@struct
class Stored(Row):
    first_edge: int
    end_edge: int
    first_use: int
    end_use: int
    nodes: int


class Counted(NamedTuple):
    """The log-probabilities of a batch's members, and their derivatives by its probabilities."""

    totals: Floats
    starts: Int64s
    """Where each member's labels start among the slopes, and where the last one's end."""
    offsets: Int64s
    slopes: Floats
    """The derivative by the probability at each offset."""
    probabilities: int

    def gradient(self, scales: Floats) -> Floats:
        """Of the sum of the totals times `scales`."""
        return _scattered(self.starts, self.offsets, self.slopes, scales, np.zeros(self.probabilities))


@kernel
def _scattered(starts: Int64s, offsets: Int64s, slopes: Floats, scales: Floats, sums: Floats) -> Floats:
    for member in range(len(scales)):
        for label in range(starts[member], starts[member + 1]):
            if slopes[label]:  # whatever comes back for a query with no proof must not make a NaN
                sums[offsets[label]] += slopes[label] * scales[member]
    return sums


@struct
class Collection(Owner):
    circuits: Vector[Stored]
    edges: Vector[Edge]
    uses: Vector[Use]
    # The batch. Python sets the first three.
    members: Vector[int]
    examples: Vector[int]
    probabilities: Vector[float]
    """At the offsets of the requests. The first is 1."""
    requests: Vector[int]
    """For each use of each member."""
    totals: Vector[float]
    starts: Vector[int]
    offsets: Vector[int]
    slopes: Vector[float]
    underflows: Vector[int]
    # Scratch space
    weights: Vector[float]
    before: Vector[float]
    after: Vector[float]


@routine
def _add_use(machine: Machine, collection: Collection, variable: int) -> int:
    row = machine.formula.variables[variable]
    distribution = keep(machine, row.distribution)
    add(collection.uses, clause=clause_of(machine, variable), distribution=distribution, size=row.size)
    return row.size


@routine
def _close(collection: Collection, first_edge: int, first_use: int, nodes: int) -> int:
    return add(
        collection.circuits,
        first_edge=first_edge,
        end_edge=collection.edges.size,
        first_use=first_use,
        end_use=collection.uses.size,
        nodes=nodes,
    )


@entry
def add_circuit(machine: Machine, collection: Collection, graph: Graph, wiring: Wiring) -> int:
    first_edge, first_use = collection.edges.size, collection.uses.size
    for index in range(graph.variables.size):
        _add_use(machine, collection, graph.variables[index].source)
    for index in range(wiring.edges.size):
        edge = wiring.edges[index]
        add(collection.edges, source=edge.source, label=edge.label, target=edge.target)
    return _close(collection, first_edge, first_use, max(wiring.nodes, END + 1))


@entry
def add_product(machine: Machine, collection: Collection, search: Search, path: int) -> int:
    """Add the circuit of one proof that only chose values, which needs no compiling."""
    first_edge, first_use = collection.edges.size, collection.uses.size
    choice, node, target, label = search.choices[search.events[path].choice], START, END + 1, 1
    while choice.length:
        add(collection.edges, source=node, label=label + choice.value, target=target)
        label += _add_use(machine, collection, choice.variable)
        choice, node, target = search.choices[choice.previous], target, target + 1
    add(collection.edges, source=node, target=END)
    return _close(collection, first_edge, first_use, target)


@entry
def request_uses(machine: Machine, collection: Collection) -> None:
    """Ask for the probabilities that the batch needs."""
    collection.requests.size = 0
    for member in range(collection.members.size):
        circuit = collection.circuits[collection.members[member]]
        machine.exchange.example = collection.examples[member]
        for index in range(circuit.first_use, circuit.end_use):
            use = collection.uses[index]
            push(collection.requests, request(machine.exchange, use.clause, use.distribution))


@routine
def _flow(collection: Collection, circuit: Stored, first_slope: int) -> float:
    """The probability of a circuit whose `weights` are set. Fills in its slopes unless that is too small."""
    edges, weights, before, after = collection.edges, collection.weights, collection.before, collection.after
    resize(before, circuit.nodes)
    resize(after, circuit.nodes)
    for node in range(circuit.nodes):
        before[node] = after[node] = 0.0
    before[START] = 1.0
    for index in range(circuit.first_edge, circuit.end_edge):
        edge = edges[index]
        before[edge.target] += before[edge.source] * weights[edge.label]
    if before[END] >= _SMALLEST_PLAIN:
        after[END] = 1 / before[END]
        for index in range(circuit.end_edge - 1, circuit.first_edge - 1, -1):
            source, label, onward = edges[index].source, edges[index].label, after[edges[index].target]
            after[source] += onward * weights[label]
            collection.slopes[first_slope + label] += before[source] * onward
    return before[END]


@entry
def _evaluate_plainly(machine: Machine, collection: Collection) -> None:
    slopes, offsets, weights, used = collection.slopes, collection.offsets, collection.weights, 0
    slopes.size = offsets.size = collection.starts.size = collection.totals.size = (
        collection.underflows.size
    ) = 0
    for member in range(collection.members.size):
        circuit, first_slope = collection.circuits[collection.members[member]], slopes.size
        push(collection.starts, first_slope)
        push(offsets, 0)
        for index in range(circuit.first_use, circuit.end_use):
            first = machine.exchange.requests[collection.requests[used]].offset
            used += 1
            for offset in range(first, first + collection.uses[index].size):
                push(offsets, offset)
        resize(slopes, offsets.size)
        resize(weights, offsets.size - first_slope)
        for label in range(weights.size):
            slopes[first_slope + label] = 0.0
            weights[label] = collection.probabilities[offsets[first_slope + label]]
        total = _flow(collection, circuit, first_slope)
        push(collection.totals, math.log(total))
        if total < _SMALLEST_PLAIN and circuit.end_edge > circuit.first_edge:
            push(collection.underflows, member)
    push(collection.starts, slopes.size)


def evaluate(machine: Machine, collection: Collection, probabilities: Floats) -> Counted:
    collection.probabilities.assign(probabilities)
    _evaluate_plainly(machine, collection)
    vectors = collection.totals, collection.starts, collection.offsets, collection.slopes
    totals, starts, offsets, slopes = (vector.view().copy() for vector in vectors)
    for member in collection.underflows.view().tolist() if collection.underflows.size else ():
        stored, own = collection.circuits[collection.members[member]], slice(*starts[member : member + 2])
        edges = collection.edges.view()[stored.first_edge : stored.end_edge].view(np.int64).reshape(-1, 3)
        weights = probabilities[offsets[own]]
        with np.errstate(divide="ignore"):
            totals[member], shares = Circuit(edges, edges[:0], stored.nodes, 0).gradient(np.log(weights))
        slopes[own] = shares / np.maximum(weights, np.finfo(float).tiny)
    return Counted(totals, starts, offsets, slopes, len(probabilities))
