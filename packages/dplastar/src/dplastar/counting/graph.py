"""The part of a ground formula that some roots depend on, numbered so that inputs come before their gates.

The gates of a cycle are the exception. They are found with Tarjan's algorithm and numbered consecutively.
"""

from dplastar.engine.formula import Formula, Gate
from dplastar.engine.machine import Machine
from dplastar.native.compiling import entry, routine, struct
from dplastar.native.primitives import add, pop, push, resize
from dplastar.native.structs import NONE, Owner, Row, Vector

CERTAIN = 0
"""The label of weight 1. The others stand for the values of variables."""


@struct
class Vertex(Row):
    gate: int
    first_input: int
    end_input: int
    first_user: int
    end_user: int
    variable: int
    value: int
    height: int
    cycle_start: int
    """At the last gate of a cycle, its first gate. NONE elsewhere."""


@struct
class Variable(Row):
    source: int
    """Its index in the formula."""
    size: int
    first_label: int
    level: int
    """Its place in the chosen order."""


@struct
class Visit(Row):
    node: int
    next_input: int
    lowest: int
    vertex: int


@struct
class Graph(Owner):
    """Literals are twice a vertex, plus 1 if negated."""

    roots: Vector[int]
    """The evidence, then the queries. Python sets literals of the formula, and `extract` translates them."""
    evidence_count: int
    vertices: Vector[Vertex]
    inputs: Vector[int]
    users: Vector[int]
    """The gates that a vertex feeds, as literals that carry the sign of the input."""
    variables: Vector[Variable]
    weight_of_label: Vector[int]
    """Indexes into the formula's weights, from label 1 on."""
    order: Vector[int]
    """The variable at each level."""
    has_cycles: bool
    # Scratch space
    visits: Vector[Visit]
    trail: Vector[int]
    finished: Vector[int]
    sequence: Vector[int]


@routine
def _visit_of(formula: Formula, graph: Graph, node: int) -> int:
    mark = formula.nodes[node].mark
    return mark if mark < graph.visits.size and graph.visits[mark].node == node else NONE


@routine
def _discover(formula: Formula, graph: Graph, node: int) -> None:
    index = graph.visits.size
    add(graph.visits, node=node, next_input=formula.nodes[node].last_input, lowest=index, vertex=NONE)
    formula.nodes[node].mark = index
    push(graph.trail, index)


@routine
def _number_component(graph: Graph, leader: int) -> None:
    """Number the finished visits that began after a component's leader, in the order they finished."""
    finished, start, first = graph.finished, graph.finished.size - 1, graph.sequence.size
    while start and finished[start - 1] > leader:
        start -= 1
    for index in range(start, finished.size):
        graph.visits[finished[index]].vertex = add(graph.vertices, cycle_start=NONE)
        push(graph.sequence, graph.visits[finished[index]].node)
    if finished.size - start > 1:
        graph.vertices[graph.sequence.size - 1].cycle_start, graph.has_cycles = first, True
    finished.size = start


@routine
def _explore(formula: Formula, graph: Graph, root: int) -> None:
    _discover(formula, graph, root)
    while graph.trail.size:
        visit = graph.visits[graph.trail[graph.trail.size - 1]]
        if visit.next_input == NONE:
            index = pop(graph.trail)
            push(graph.finished, index)
            if visit.lowest == index:
                _number_component(graph, index)
            continue
        link = formula.inputs[visit.next_input]
        known = _visit_of(formula, graph, link.literal >> 1)
        if known == NONE:
            _discover(formula, graph, link.literal >> 1)
            continue
        if graph.visits[known].vertex == NONE:
            visit.lowest = min(visit.lowest, graph.visits[known].lowest)
        visit.next_input = link.previous


@routine
def _translated(formula: Formula, graph: Graph, literal: int) -> int:
    return 2 * graph.visits[formula.nodes[literal >> 1].mark].vertex + (literal & 1)


@routine
def _variable_for(formula: Formula, graph: Graph, source: int) -> int:
    row, first_label = formula.variables[source], graph.weight_of_label.size + 1
    if row.mark >= graph.variables.size or graph.variables[row.mark].source != source:
        row.mark = add(graph.variables, source=source, size=row.size, first_label=first_label)
        for value in range(row.size):
            push(graph.weight_of_label, row.first_weight + value)
    return row.mark


@routine
def _describe(formula: Formula, graph: Graph, index: int) -> None:
    node, vertex, inputs = formula.nodes[graph.sequence[index]], graph.vertices[index], graph.inputs
    vertex.gate, vertex.first_input = node.gate, inputs.size
    if node.gate == Gate.LEAF:
        vertex.variable = _variable_for(formula, graph, node.variable)
        vertex.value = graph.sequence[index] - formula.variables[node.variable].first_leaf
    link = node.last_input
    while link != NONE:
        literal, link = (
            _translated(formula, graph, formula.inputs[link].literal),
            formula.inputs[link].previous,
        )
        if literal >> 1 != index:  # a gate gains nothing from itself
            push(inputs, literal)
            graph.vertices[literal >> 1].end_user += 1
            vertex.height = max(vertex.height, graph.vertices[literal >> 1].height + 1)
    vertex.end_input = inputs.size
    for offset in range((inputs.size - vertex.first_input) >> 1):  # back into the program's order
        front, back = vertex.first_input + offset, inputs.size - 1 - offset
        inputs[front], inputs[back] = inputs[back], inputs[front]


@routine
def _list_users(graph: Graph) -> None:
    total = 0
    for index in range(graph.vertices.size):
        vertex = graph.vertices[index]
        count = vertex.end_user
        vertex.first_user = vertex.end_user = total
        total += count
    resize(graph.users, total)
    for index in range(graph.vertices.size):
        for position in range(graph.vertices[index].first_input, graph.vertices[index].end_input):
            source = graph.vertices[graph.inputs[position] >> 1]
            graph.users[source.end_user] = 2 * index + (graph.inputs[position] & 1)
            source.end_user += 1


@entry
def extract(machine: Machine, graph: Graph) -> None:
    for index in range(graph.roots.size):
        if _visit_of(machine.formula, graph, graph.roots[index] >> 1) == NONE:
            _explore(machine.formula, graph, graph.roots[index] >> 1)
        graph.roots[index] = _translated(machine.formula, graph, graph.roots[index])
    for index in range(graph.vertices.size):
        _describe(machine.formula, graph, index)
    _list_users(graph)
