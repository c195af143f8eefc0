"""The ground formula that resolution builds: AND and OR gates over the values of random variables.

A literal is twice a node's index, plus 1 if it is negated. Only OR gates can close a cycle, and a cycle
means its least fixed point.
"""

from enum import IntEnum, auto

from dplastar.native.compiling import routine, struct
from dplastar.native.containers import PairMap, clear, insert, lookup
from dplastar.native.primitives import add, push
from dplastar.native.structs import NONE, Row, Struct, Vector

TRUE, FALSE = 0, 1


class Gate(IntEnum):
    AND = 0
    OR = auto()
    LEAF = auto()


@struct
class Node(Row):
    gate: int
    last_input: int
    variable: int
    mark: int
    """For walks over the formula. It may hold anything, so a walk checks it against its own list."""


@struct
class Input(Row):
    literal: int
    previous: int


@struct
class RandomVariable(Row):
    """One ground instance of a probabilistic clause. Value i makes head i true."""

    key: int
    distribution: int
    """The term that gives the probabilities."""
    first_leaf: int
    first_weight: int
    heads: int
    size: int
    """One more than `heads` if it may be that no head is true."""
    weighed: bool
    """False until Python has supplied the probabilities that a kernel could not work out."""
    guessed: bool
    hopeful: int
    """How many of its values have been taken since looking ahead last ruled one out."""
    shallowest: int
    """The fewest choices that any proof has made before this one."""
    mark: int


@struct
class Formula(Struct):
    nodes: Vector[Node]
    inputs: Vector[Input]
    conjunctions: PairMap
    variables: Vector[RandomVariable]
    variable_of_key: PairMap
    weights: Vector[float]


@routine
def clear_formula(formula: Formula) -> None:
    formula.nodes.size = formula.inputs.size = formula.variables.size = formula.weights.size = 0
    clear(formula.conjunctions)
    clear(formula.variable_of_key)
    add(formula.nodes, gate=Gate.AND, last_input=NONE)  # TRUE


@routine
def add_input(formula: Formula, gate: int, literal: int) -> None:
    node = formula.nodes[gate >> 1]
    node.last_input = add(formula.inputs, literal=literal, previous=node.last_input)


@routine
def new_gate(formula: Formula, gate: int, first: int) -> int:
    literal = 2 * add(formula.nodes, gate=gate, last_input=NONE)
    add_input(formula, literal, first)
    return literal


@routine
def conjoin(formula: Formula, left: int, right: int) -> int:
    if left in (TRUE, right):
        return right
    if right == TRUE:
        return left
    if FALSE in (left, right, left ^ right):
        return FALSE
    literal = lookup(formula.conjunctions, left, right)
    if literal == NONE:
        literal = new_gate(formula, Gate.AND, left)
        add_input(formula, literal, right)
        insert(formula.conjunctions, left, right, literal)
    return literal


@routine
def new_variable(formula: Formula, key: int, distribution: int, heads: int, size: int) -> int:
    variable = add(
        formula.variables,
        key=key,
        distribution=distribution,
        first_leaf=formula.nodes.size,
        first_weight=formula.weights.size,
        heads=heads,
        size=size,
        shallowest=1 << 62,
    )
    insert(formula.variable_of_key, key, 0, variable)
    for _ in range(heads):
        add(formula.nodes, gate=Gate.LEAF, last_input=NONE, variable=variable)
    for _ in range(size):
        push(formula.weights, 0.0)
    return variable


@routine
def leaf(formula: Formula, variable: int, value: int) -> int:
    return 2 * (formula.variables[variable].first_leaf + value)


@routine
def combine(formula: Formula, gate: int, literals: Vector[int]) -> int:
    """A gate over any number of literals."""
    neutral = TRUE if gate == Gate.AND else FALSE
    if literals.size < 2:
        return literals[0] if literals.size else neutral
    for index in range(literals.size):
        if literals[index] == neutral ^ 1:
            return neutral ^ 1
    combined = new_gate(formula, gate, literals[0])
    for index in range(1, literals.size):
        add_input(formula, combined, literals[index])
    return combined
