"""The truth of a formula's roots in one world."""

import numpy as np

from combicore.arrays import Bools, Int64s
from dplastar.counting.graph import Graph
from dplastar.engine.formula import Gate
from dplastar.native.compiling import entry, struct
from dplastar.native.containers import fill
from dplastar.native.structs import NONE, Owner, Vector


@struct
class World(Owner):
    values: Vector[int]
    """Of the graph's variables."""
    truths: Vector[int]


@entry
def _settle(graph: Graph, world: World) -> None:
    truths, index, last_change = world.truths, 0, NONE
    fill(truths, graph.vertices.size, 0)
    while index < graph.vertices.size:
        vertex = graph.vertices[index]
        deciding = int(vertex.gate == Gate.OR)
        truth = int(vertex.gate != Gate.LEAF or world.values[vertex.variable] == vertex.value) ^ deciding
        for position in range(vertex.first_input, vertex.end_input):
            if truths[graph.inputs[position] >> 1] ^ (graph.inputs[position] & 1) == deciding:
                truth = deciding
        if truth != truths[index]:
            truths[index], last_change = truth, index
        index += 1
        if vertex.cycle_start != NONE and last_change >= vertex.cycle_start:
            index, last_change = vertex.cycle_start, NONE


def truth_of_roots(graph: Graph, values: Int64s) -> Bools:
    world = World()
    world.values.assign(values)
    _settle(graph, world)
    roots = graph.roots.view()
    return np.not_equal(world.truths.view()[roots >> 1], roots & 1)
