"""Compile a small, tangled cycle by deciding whichever choice matters next, as a spreading process would.

A state is the set of open vertices: undecided, and needed by an undecided root. That set determines what is
left of the formula, so equal states merge. The order of choices differs from path to path. For n atoms that
all cause each other, that makes about 3^n states, where any fixed order needs about 2^(n²/4).
"""

from dplastar.counting.graph import CERTAIN, Graph
from dplastar.counting.wiring import END, START, Wiring
from dplastar.engine.formula import Gate
from dplastar.native.compiling import entry, routine, struct
from dplastar.native.containers import ITEMS, Pool, fill, intern
from dplastar.native.primitives import add, pop, push
from dplastar.native.structs import NONE, Owner, Row, Vector

_FALSE, _OPEN, _TRUE, _CLOSED = range(4)
"""A vertex that was closed earlier cannot decide an open gate, so gates pass over it."""
_WORD_SHIFT, _BIT_MASK = 6, 63
_FINISHES_ROOT, _SAME_CAUSE, _NOT_READY = -3, -2, 1 << 62


@struct
class Decision(Row):
    """A state, and the variable whose values are being followed from it."""

    state: int
    node: int
    variable: int
    cause: int
    """The vertex whose being decided made the variable matter, or NONE."""
    label: int
    end_label: int


@struct
class TopDown(Owner):
    wiring: Wiring
    work: int
    states: Pool
    decisions: Vector[Decision]
    truths: Vector[int]
    reached: Vector[int]


@routine
def _is_in(bits: Vector[int], start: int, index: int) -> bool:
    return bits[start + (index >> _WORD_SHIFT)] >> (index & _BIT_MASK) & 1 == 1


@routine
def _gate_truth(graph: Graph, truths: Vector[int], index: int) -> int:
    vertex = graph.vertices[index]
    lowest, highest = _TRUE, _FALSE
    for position in range(vertex.first_input, vertex.end_input):
        literal = graph.inputs[position]
        truth = truths[literal >> 1]
        if truth != _CLOSED:
            truth = _TRUE - truth if literal & 1 else truth
            lowest, highest = min(lowest, truth), max(highest, truth)
    return lowest if vertex.gate == Gate.AND else highest


@routine
def _propagate(graph: Graph, compiler: TopDown, decision: Decision) -> None:
    """Work out the three-valued truth of the state's vertices, once its variable has the current label."""
    truths, count = compiler.truths, graph.vertices.size
    for index in range(count):
        truths[index] = _FALSE if _is_in(compiler.states.cells, decision.state + ITEMS, index) else _CLOSED
    index, last_change = 0, NONE
    while index < count:
        vertex = graph.vertices[index]
        if truths[index] < _TRUE:
            truth = _OPEN if vertex.gate == Gate.LEAF else _gate_truth(graph, truths, index)
            if vertex.gate == Gate.LEAF and vertex.variable == decision.variable:
                chosen = graph.variables[vertex.variable].first_label + vertex.value == decision.label
                truth = _TRUE if chosen else _FALSE
            if truth != truths[index]:
                truths[index], last_change = truth, index
        index += 1
        if vertex.cycle_start != NONE and last_change >= vertex.cycle_start:
            index, last_change = vertex.cycle_start, NONE
            compiler.work += (count - index) >> 4


@routine
def _root_truth(graph: Graph, compiler: TopDown, root: int) -> int:
    truth = compiler.truths[graph.roots[root] >> 1]
    return _TRUE - truth if graph.roots[root] & 1 and truth != _CLOSED else truth


@routine
def _collect_open(graph: Graph, compiler: TopDown) -> bool:
    """Put the next state on the pool's stack. False if it is empty."""
    bits, reached = compiler.states.stack, compiler.reached
    fill(bits, (graph.vertices.size >> _WORD_SHIFT) + 1, 0)
    for root in range(graph.roots.size):
        if compiler.truths[graph.roots[root] >> 1] == _OPEN:
            push(reached, graph.roots[root] >> 1)
    is_open = reached.size > 0
    while reached.size:
        index = pop(reached)
        if not _is_in(bits, 0, index):
            bits[index >> _WORD_SHIFT] |= 1 << (index & _BIT_MASK)
            for position in range(graph.vertices[index].first_input, graph.vertices[index].end_input):
                if compiler.truths[graph.inputs[position] >> 1] == _OPEN:
                    push(reached, graph.inputs[position] >> 1)
    return is_open


@routine
def _cause(graph: Graph, compiler: TopDown, state: int, leaf: int, user: int) -> int:
    """The input that an AND gate had beside a leaf, NONE for any other gate, or _NOT_READY if it is open."""
    cause, vertex = NONE, graph.vertices[user]
    for position in range(vertex.first_input, vertex.end_input if vertex.gate == Gate.AND else 0):
        other = graph.inputs[position] >> 1
        if other != leaf:
            if (
                _is_in(compiler.states.cells, state + ITEMS, other)
                and graph.vertices[other].gate != Gate.LEAF
            ):
                return _NOT_READY
            cause = other
    return cause


@routine
def _decide(graph: Graph, compiler: TopDown, state: int, node: int, last_cause: int) -> None:
    """Take the effects of one cause together, so that few states have a cause half dealt with."""
    cells, best_rank, best_leaf, best_cause = compiler.states.cells, _NOT_READY, NONE, NONE
    for leaf in range(graph.vertices.size):
        vertex = graph.vertices[leaf]
        if vertex.gate != Gate.LEAF or not _is_in(cells, state + ITEMS, leaf):
            continue
        best_leaf = leaf if best_leaf == NONE else best_leaf
        for position in range(vertex.first_user, vertex.end_user):
            user = graph.users[position] >> 1
            cause = (
                _cause(graph, compiler, state, leaf, user)
                if _is_in(cells, state + ITEMS, user)
                else _NOT_READY
            )
            rank = _SAME_CAUSE if cause == last_cause else cause
            if cause != _NOT_READY and graph.vertices[user].first_user == graph.vertices[user].end_user:
                rank, cause = _FINISHES_ROOT, last_cause
            if rank < best_rank:
                best_rank, best_leaf, best_cause = rank, leaf, cause
    variable = graph.vertices[best_leaf].variable
    first = graph.variables[variable].first_label
    end = first + graph.variables[variable].size
    add(
        compiler.decisions,
        state=state,
        node=node,
        variable=variable,
        cause=best_cause,
        label=first,
        end_label=end,
    )


@routine
def _follow(graph: Graph, compiler: TopDown, decision: Decision) -> int:
    """The node that the decision's current label leads to, or NONE if the evidence rejects it."""
    _propagate(graph, compiler, decision)
    compiler.work += 2 + (graph.vertices.size >> 3)
    for root in range(graph.evidence_count):
        if _root_truth(graph, compiler, root) == _FALSE:
            return NONE
    node, states = START, compiler.states
    if _collect_open(graph, compiler):
        known, words = states.count, states.stack.size
        state = intern(states, words)
        node = END + 1 + state // (ITEMS + words)
        if states.count > known:
            _decide(graph, compiler, state, node, decision.cause)
    for root in range(graph.evidence_count, graph.roots.size):
        if _root_truth(graph, compiler, root) == _TRUE:
            query = root - graph.evidence_count
            add(compiler.wiring.probes, source=node, label=decision.label, target=decision.node, query=query)
    return node


@entry
def run_top_down(graph: Graph, compiler: TopDown, until: int) -> bool:
    """Work until the count of steps reaches `until`. True once the wiring is complete."""
    decisions, states = compiler.decisions, compiler.states
    if not states.count:  # a state that no other equals, since it has bits past the last vertex
        fill(compiler.truths, graph.vertices.size, _FALSE)
        fill(states.stack, (graph.vertices.size >> _WORD_SHIFT) + 1, -1)
        state = intern(states, states.stack.size)
        add(decisions, state=state, node=END, variable=NONE, cause=NONE, label=CERTAIN, end_label=CERTAIN + 1)
    while decisions.size and compiler.work < until:
        depth = decisions.size
        decision = decisions[depth - 1]
        if decision.label < decision.end_label:
            source = _follow(graph, compiler, decision)
            if decisions.size > depth:
                continue  # its edge must wait for those of the new state
        else:
            source = decision.node
            decisions.size = depth - 1
            if depth == 1:
                break
            decision = decisions[depth - 2]
        if source != NONE:
            add(compiler.wiring.edges, source=source, label=decision.label, target=decision.node)
        decision.label += 1
    compiler.wiring.nodes = END + 1 + states.count
    return decisions.size == 0
