"""A circuit while a compiler writes it."""

from dplastar.native.compiling import struct
from dplastar.native.structs import Row, Struct, Vector

START, END = 0, 1


@struct
class Edge(Row):
    source: int
    label: int
    target: int


@struct
class Probe(Row):
    """The paths that would run through this edge are worlds in which a query holds."""

    source: int
    label: int
    target: int
    query: int


@struct
class Wiring(Struct):
    """The paths from START to END split the worlds in which the evidence holds.

    A path weighs the product of its labels. All edges into a node come before any edge out of it.
    """

    edges: Vector[Edge]
    probes: Vector[Probe]
    nodes: int
