"""Compile an acyclic formula by simulating it on all worlds at once, one variable after another.

A state has a bit for each gate that has seen some of its inputs: whether one of them has decided it. Worlds
that reach the same state merge, so the work follows the number of reachable states, as in the forward pass
of an HMM. All queries share one circuit, and evidence prunes states as soon as it is known.
"""

from enum import IntEnum, auto

from dplastar.counting.graph import CERTAIN, Graph
from dplastar.counting.wiring import END, START, Wiring
from dplastar.engine.formula import Gate
from dplastar.native.compiling import entry, routine, struct
from dplastar.native.containers import ITEMS, LENGTH_MASK, Pool, fill, intern
from dplastar.native.primitives import add, pop, push, resize
from dplastar.native.structs import NONE, Owner, Row, Vector

_WORD_SHIFT, _BIT_MASK = 6, 63
_FEWEST_BUCKETS = 8


class Action(IntEnum):
    FEED = 0
    """Set the target's bit."""
    FEED_LAST = auto()
    """The same, and free the source's bit."""
    FREE = auto()
    REJECT = auto()
    PROBE = auto()
    """The target is a query."""


@struct
class Instruction(Row):
    """An action, taken if the bit `source` equals `trigger`."""

    action: int
    source: int
    trigger: int
    target: int


@struct
class Stage(Row):
    first_label: int
    values: int
    first_instruction: int
    end_instruction: int
    words: int


@struct
class Cell(Row):
    """A vertex while the stages are planned."""

    bit: int
    missing: int
    last_root: int
    next_leaf: int


@struct
class Sweep(Owner):
    wiring: Wiring
    work: int
    stages: Vector[Stage]
    instructions: Vector[Instruction]
    bit_of_label: Vector[int]
    # Planning
    cells: Vector[Cell]
    previous_root: Vector[int]
    first_leaf: Vector[int]
    ready: Vector[int]
    free_bits: Vector[int]
    bits: int
    # Simulating
    stage: int
    states: Vector[int]
    """The pool's cells as the last stage left them."""
    next_state: int
    first_node: int
    """Of `states`, whose nodes are consecutive, as are those of `reached`."""
    first_reached: int
    reached: Pool


@routine
def _bit_for(sweep: Sweep, vertex: int) -> int:
    cell = sweep.cells[vertex]
    if cell.bit == NONE:
        if not sweep.free_bits.size:
            push(sweep.free_bits, sweep.bits)
            sweep.bits += 1
        cell.bit = pop(sweep.free_bits)
    return cell.bit


@routine
def _plan_vertex(graph: Graph, sweep: Sweep, index: int) -> None:
    """Pass a finished vertex on to its roots and users. An AND gate's bit means false, any other's true."""
    vertex, bit, program = graph.vertices[index], _bit_for(sweep, index), sweep.instructions
    when_true, root = int(vertex.gate != Gate.AND), sweep.cells[index].last_root
    while root != NONE:
        holds = when_true ^ (graph.roots[root] & 1)
        if root < graph.evidence_count:
            add(program, action=Action.REJECT, source=bit, trigger=holds ^ 1)
        else:
            add(program, action=Action.PROBE, source=bit, trigger=holds, target=root - graph.evidence_count)
        root = sweep.previous_root[root]
    for position in range(vertex.first_user, vertex.end_user):
        user = graph.users[position] >> 1
        deciding = when_true ^ (graph.users[position] & 1) ^ int(graph.vertices[user].gate == Gate.AND)
        action = Action.FEED_LAST if position == vertex.end_user - 1 else Action.FEED
        add(program, action=action, source=bit, trigger=deciding, target=_bit_for(sweep, user))
        sweep.cells[user].missing -= 1
        if not sweep.cells[user].missing:
            push(sweep.ready, user)
    if vertex.first_user == vertex.end_user:
        add(program, action=Action.FREE, source=bit)
    push(sweep.free_bits, bit)


@routine
def _plan_stage(graph: Graph, sweep: Sweep, first_label: int, values: int) -> None:
    first = sweep.instructions.size
    while sweep.ready.size:
        _plan_vertex(graph, sweep, pop(sweep.ready))
    add(
        sweep.stages,
        first_label=first_label,
        values=values,
        first_instruction=first,
        end_instruction=sweep.instructions.size,
        words=(sweep.bits >> _WORD_SHIFT) + 1,
    )


@entry
def plan_sweep(graph: Graph, sweep: Sweep) -> None:
    """Work out what happens to a state at each variable of the graph's order."""
    fill(sweep.first_leaf, graph.variables.size, NONE)
    fill(sweep.bit_of_label, graph.weight_of_label.size + 1, NONE)
    for index in range(graph.vertices.size):
        vertex = graph.vertices[index]
        add(sweep.cells, bit=NONE, missing=vertex.end_input - vertex.first_input, last_root=NONE)
        if vertex.gate == Gate.LEAF:
            sweep.cells[index].next_leaf = sweep.first_leaf[vertex.variable]
            sweep.first_leaf[vertex.variable] = index
        elif vertex.first_input == vertex.end_input:
            push(sweep.ready, index)
    for root in range(graph.roots.size):
        push(sweep.previous_root, sweep.cells[graph.roots[root] >> 1].last_root)
        sweep.cells[graph.roots[root] >> 1].last_root = root
    _plan_stage(graph, sweep, CERTAIN, 1)
    for level in range(graph.order.size):
        variable, leaf = graph.variables[graph.order[level]], sweep.first_leaf[graph.order[level]]
        while leaf != NONE:
            sweep.bit_of_label[variable.first_label + graph.vertices[leaf].value] = _bit_for(sweep, leaf)
            push(sweep.ready, leaf)
            leaf = sweep.cells[leaf].next_leaf
        _plan_stage(graph, sweep, variable.first_label, variable.size)
    fill(sweep.states, ITEMS, 0)  # one state of no words
    sweep.first_node, sweep.first_reached = START, END + 1


@routine
def _simulate(sweep: Sweep, stage: Stage, source: int, label: int) -> bool:
    """Run a stage on the state that lies on the pool's stack. False if the evidence rejects it."""
    state, bit = sweep.reached.stack, sweep.bit_of_label[label]
    if bit != NONE:
        state[bit >> _WORD_SHIFT] |= 1 << (bit & _BIT_MASK)
    for index in range(stage.first_instruction, stage.end_instruction):
        instruction = sweep.instructions[index]
        action, bit, target = instruction.action, instruction.source, instruction.target
        fires = (state[bit >> _WORD_SHIFT] >> (bit & _BIT_MASK) & 1) == instruction.trigger
        if action <= Action.FREE:
            state[bit >> _WORD_SHIFT] &= ~(int(action != Action.FEED) << (bit & _BIT_MASK))
            state[target >> _WORD_SHIFT] |= int(fires & (action != Action.FREE)) << (target & _BIT_MASK)
        elif fires:
            if action == Action.REJECT:
                return False
            add(sweep.wiring.probes, source=source, label=label, query=target)
    return True


@routine
def _branch(sweep: Sweep, stage: Stage) -> None:
    """Follow each value of the stage's variable from the next state."""
    wiring, state, offset = sweep.wiring, sweep.reached.stack, sweep.next_state
    words, stage_words = sweep.states[offset] & LENGTH_MASK, stage.words
    source = sweep.first_node + offset // (ITEMS + words)
    for label in range(stage.first_label, stage.first_label + stage.values):
        resize(state, stage_words)
        for word in range(stage_words):
            state[word] = sweep.states[offset + ITEMS + word] if word < words else 0
        probes = wiring.probes.size
        if _simulate(sweep, stage, source, label):
            target = sweep.first_reached + intern(sweep.reached, stage_words) // (ITEMS + stage_words)
            add(wiring.edges, source=source, label=label, target=target)
            for index in range(probes, wiring.probes.size):
                wiring.probes[index].target = target
        else:
            wiring.probes.size = probes
    sweep.next_state += ITEMS + words
    sweep.work += stage.values * (4 + ((stage.end_instruction - stage.first_instruction + stage_words) >> 3))


@routine
def _next_stage(sweep: Sweep) -> None:
    reached = sweep.reached
    resize(sweep.states, reached.cells.size)
    for index in range(reached.cells.size):
        sweep.states[index] = reached.cells[index]
    sweep.first_node, sweep.first_reached = sweep.first_reached, sweep.first_reached + reached.count
    buckets = _FEWEST_BUCKETS
    while buckets < 2 * reached.count:
        buckets *= 2
    fill(reached.buckets, buckets, NONE)
    reached.cells.size = reached.count = sweep.next_state = 0
    sweep.stage += 1


@entry
def run_sweep(sweep: Sweep, until: int) -> bool:
    """Work until the count of steps reaches `until`. True once the wiring is complete."""
    while sweep.stage < sweep.stages.size:
        if sweep.work >= until:
            return False
        if sweep.next_state < sweep.states.size:
            _branch(sweep, sweep.stages[sweep.stage])
        else:
            _next_stage(sweep)
    if sweep.states.size:  # every bit is free by now, so one state is left at most
        add(sweep.wiring.edges, source=sweep.first_node, label=CERTAIN, target=END)
    sweep.wiring.nodes = sweep.first_reached
    return True
