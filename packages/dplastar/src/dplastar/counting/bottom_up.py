"""Compile a formula gate by gate into decision diagrams. A cycle repeats, from false, until it settles."""

from dplastar.counting.diagram import (
    Diagram,
    begin_conjunction,
    child,
    finish_conjunction,
    level_of,
    make_node,
    start_diagram,
)
from dplastar.counting.graph import CERTAIN, Graph
from dplastar.counting.wiring import END, START, Wiring
from dplastar.engine.formula import FALSE, TRUE, Gate
from dplastar.native.compiling import entry, routine, struct
from dplastar.native.containers import (
    LENGTH_BITS,
    LENGTH_MASK,
    PairMap,
    Ranked,
    dequeue,
    enqueue,
    fill,
    insert,
    lookup,
)
from dplastar.native.primitives import add, pop, push, resize
from dplastar.native.structs import NONE, Owner, Vector


@struct
class BottomUp(Owner):
    """Its targets are the graph's vertices, then the evidence, then each query with the evidence."""

    wiring: Wiring
    diagram: Diagram
    level_of_variable: Vector[int]
    first_label: Vector[int]
    """By level."""
    results: Vector[int]
    stale: Vector[int]
    """Whether a target's inputs have changed since it was built."""
    target: int
    operands: Vector[Ranked]
    """Deepest first, since it is cheap to put a diagram on top of one that lies wholly below it."""
    unwired: Vector[int]
    node_of_reference: PairMap


@entry
def plan_bottom_up(graph: Graph, compiler: BottomUp, effects_first: bool) -> None:
    count = graph.variables.size
    resize(compiler.first_label, count)
    for index in range(count):
        variable = graph.variables[index]
        push(compiler.level_of_variable, count - 1 - variable.level if effects_first else variable.level)
        compiler.first_label[compiler.level_of_variable[index]] = variable.first_label
    targets = graph.vertices.size + 1 + graph.roots.size - graph.evidence_count
    fill(compiler.results, targets, FALSE)
    fill(compiler.stale, targets, 1)
    start_diagram(compiler.diagram)


@routine
def _offer(compiler: BottomUp, reference: int) -> None:
    enqueue(compiler.operands, -level_of(compiler.diagram, reference), reference)


@routine
def _offer_literal(compiler: BottomUp, literal: int) -> None:
    _offer(compiler, compiler.results[literal >> 1] ^ (literal & 1))


@routine
def _gather(graph: Graph, compiler: BottomUp) -> None:
    """List what to conjoin for the current target. An OR is the complement of its complements' AND."""
    query = compiler.target - graph.vertices.size - 1
    if query >= 0:
        _offer_literal(compiler, 2 * graph.vertices.size)
        _offer_literal(compiler, graph.roots[graph.evidence_count + query])
    elif query == -1:
        for root in range(graph.evidence_count):
            _offer_literal(compiler, graph.roots[root])
    else:
        vertex = graph.vertices[compiler.target]
        for position in range(vertex.first_input, vertex.end_input):
            _offer_literal(compiler, graph.inputs[position] ^ int(vertex.gate == Gate.OR))
        if vertex.gate == Gate.LEAF:
            size, level = graph.variables[vertex.variable].size, compiler.level_of_variable[vertex.variable]
            for value in range(size):
                push(compiler.diagram.nodes.stack, TRUE if value == vertex.value else FALSE)
            _offer(compiler, make_node(compiler.diagram, level << LENGTH_BITS | size))
            compiler.diagram.work += size
    if not compiler.operands.size:
        _offer(compiler, TRUE)
    compiler.diagram.work += compiler.operands.size


@routine
def _store(graph: Graph, compiler: BottomUp, conjunction: int) -> None:
    target = compiler.target
    compiler.stale[target] = 0
    if target >= graph.vertices.size:
        compiler.results[target] = conjunction
        return
    vertex = graph.vertices[target]
    result = conjunction ^ int(vertex.gate == Gate.OR)
    if result != compiler.results[target]:
        compiler.results[target] = result
        for position in range(vertex.first_user, vertex.end_user):
            compiler.stale[graph.users[position] >> 1] = 1


@routine
def _move_on(graph: Graph, compiler: BottomUp) -> None:
    """Go to the next target, or back into a cycle that ends here and has not settled."""
    last = compiler.target
    compiler.target += 1
    compiler.diagram.work += 1
    if last < graph.vertices.size and graph.vertices[last].cycle_start != NONE:
        for index in range(graph.vertices[last].cycle_start, last + 1):
            if compiler.stale[index]:
                compiler.target = index
                return


@routine
def _build(graph: Graph, compiler: BottomUp, until: int) -> bool:
    diagram, operands = compiler.diagram, compiler.operands
    while compiler.target < compiler.results.size:
        if diagram.work >= until or not finish_conjunction(diagram, until):
            return False
        if diagram.nodes.stack.size:
            _offer(compiler, pop(diagram.nodes.stack))
        if operands.size > 1:
            begin_conjunction(diagram, dequeue(operands), dequeue(operands))
        elif operands.size:
            _store(graph, compiler, dequeue(operands))
        elif compiler.stale[compiler.target]:
            _gather(graph, compiler)
        else:
            _move_on(graph, compiler)
    return True


@routine
def _wire(compiler: BottomUp, reference: int) -> None:
    """Give a reference a node of the circuit if its children have theirs, and else list them first."""
    diagram, wiring, nodes = compiler.diagram, compiler.wiring, compiler.node_of_reference
    size, waiting = diagram.nodes.cells[reference >> 1] & LENGTH_MASK, compiler.unwired.size
    first_edge, first_label = wiring.edges.size, compiler.first_label[level_of(diagram, reference)]
    for value in range(size):
        below = child(diagram, reference, value)
        source = START if below <= FALSE else lookup(nodes, below, 0)
        if source == NONE:
            push(compiler.unwired, below)
        elif below != FALSE:
            add(wiring.edges, source=source, label=first_label + value, target=wiring.nodes)
    diagram.work += 2 * size
    if compiler.unwired.size > waiting:
        wiring.edges.size = first_edge
    else:
        insert(nodes, reference, 0, wiring.nodes)
        wiring.nodes += 1


@entry
def run_bottom_up(graph: Graph, compiler: BottomUp, until: int) -> bool:
    """Work until the count of steps reaches `until`. True once the wiring is complete."""
    if not _build(graph, compiler, until):
        return False
    wiring, unwired, nodes, first_root = (
        compiler.wiring,
        compiler.unwired,
        compiler.node_of_reference,
        graph.vertices.size,
    )
    if not wiring.nodes:
        wiring.nodes = END + 1
        insert(nodes, TRUE, 0, START)
        for target in range(first_root, compiler.results.size):
            push(unwired, compiler.results[target])
    while unwired.size:
        if compiler.diagram.work >= until:
            return False
        reference = unwired[unwired.size - 1]
        if reference == FALSE or lookup(nodes, reference, 0) != NONE:
            unwired.size -= 1
        else:
            _wire(compiler, reference)
    for target in range(first_root, compiler.results.size):
        source = lookup(nodes, compiler.results[target], 0)
        if source != NONE and target == first_root:
            add(wiring.edges, source=source, label=CERTAIN, target=END)
        elif source != NONE:
            add(wiring.probes, source=source, label=CERTAIN, target=END, query=target - first_root - 1)
    return True
