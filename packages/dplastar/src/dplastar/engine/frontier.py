"""The open derivations of a search, what each has assumed, and the probability that they may still add."""

import math
from enum import IntEnum, auto

from dplastar.engine.formula import Formula, Gate, combine, leaf
from dplastar.engine.machine import Job, Machine, Outcome, Task
from dplastar.native.compiling import entry, routine, struct
from dplastar.native.containers import PairMap, Ranked, enqueue
from dplastar.native.primitives import add, push
from dplastar.native.structs import NONE, Owner, Row, Vector


@struct
class Choice(Row):
    """A value of a random variable, or with `variable` NONE a whole literal that counts as certain.

    Choices form a tree, in which a derivation's assumptions are the way up to the root, choice 0.
    """

    previous: int
    variable: int
    value: int
    literal: int
    length: int
    facts: int
    cost: float
    """−log of the probability of all choices up to here."""
    abandoned: bool
    mass: float


class Happening(IntEnum):
    NOTHING = 0
    PROVED = auto()
    REFUTED = auto()
    CHOSEN = auto()


@struct
class Event(Row):
    """A link in the history of a derivation, which is a task's path. Read in order, it is a proof tree."""

    previous: int
    choice: int
    penalty: float
    happening: int
    subject: int
    """A goal, or the index of the chosen weight."""
    depth: int


@struct
class Search(Owner):
    tasks: Vector[Task]
    """Derivations as good as the best, which need no ranking."""
    parked: Vector[Task]
    ahead: Vector[Task]
    """Scratch space for looking ahead."""
    frontier: Vector[Ranked]
    choices: Vector[Choice]
    events: Vector[Event]
    shallowest: PairMap
    """The least depth at which each goal has been called."""
    guided: PairMap
    """The functors that the user's heuristic knows."""
    estimates: PairMap
    stand_ins: PairMap
    """Tables that approximate the goals that could not be tabled."""
    by_geometric_mean: bool
    penalises_splits: bool
    requests_estimates: bool
    may_look_ahead: bool
    rank: float
    """Of the last derivation taken from the frontier."""
    guessing: bool
    last_guess: int
    """The step up to which the search may start guessing, or once it has, go on."""
    # The outcome that is being dealt with
    outcome: int
    frame: int
    path: int
    literal: int
    wanted: int
    """The goal or variable that Python is asked about."""
    too_deep: int
    """The last frame that passed the depth limit, or NONE."""


@routine
def record(search: Search, happening: int, subject: int, depth: int) -> None:
    last = search.events[search.path]
    search.path = add(
        search.events,
        previous=search.path,
        choice=last.choice,
        penalty=last.penalty,
        happening=happening,
        subject=subject,
        depth=depth,
    )


@routine
def chosen_value(formula: Formula, search: Search, variable: int) -> int:
    """The value that the current derivation has already given to a variable, or NONE."""
    choice = search.choices[search.events[search.path].choice]
    while choice.length > formula.variables[variable].shallowest:
        if choice.variable == variable:
            return choice.value
        choice = search.choices[choice.previous]
    return NONE


@routine
def choose(formula: Formula, search: Search, variable: int, value: int, literal: int) -> None:
    index = search.events[search.path].choice
    last = search.choices[index]
    cost, facts = last.cost, last.facts
    if variable == NONE:
        record(search, Happening.NOTHING, NONE, 0)
    else:
        row = formula.variables[variable]
        row.shallowest = min(row.shallowest, last.length)
        cost, facts = cost - math.log(formula.weights[row.first_weight + value]), facts + 1
        record(search, Happening.CHOSEN, row.first_weight + value, 0)
    search.events[search.path].choice = add(
        search.choices,
        previous=index,
        variable=variable,
        value=value,
        literal=literal,
        length=last.length + 1,
        facts=facts,
        cost=cost,
    )


@routine
def park(search: Search, job: int, cursor: int, cost: float, facts: int) -> None:
    """Put the current derivation on the frontier, ranked as if it had this much more cost and facts."""
    event = search.events[search.path]
    choice = search.choices[event.choice]
    rank = choice.cost + cost
    if search.by_geometric_mean:
        rank /= max(choice.facts + facts, 1)
    task = add(search.parked, job=job, frame=search.frame, cursor=cursor, path=search.path)
    enqueue(search.frontier, rank + event.penalty, task)


@routine
def _comes_after(weights: Vector[float], first: int, value: int, other: int) -> bool:
    weight, other_weight = weights[first + value], weights[first + other]
    return weight < other_weight or (weight == other_weight and value > other)


@routine
def park_next_value(machine: Machine, search: Search, after: int) -> None:
    """Park the likeliest value that comes `after` one, or after NONE. The others wait for its turn."""
    frame, weights = machine.frames[search.frame], machine.formula.weights
    variable = machine.formula.variables[frame.subject]
    first, best = variable.first_weight, NONE
    for value in range(variable.size):
        is_left = after == NONE or _comes_after(weights, first, value, after)
        if is_left and (best == NONE or weights[first + value] > weights[first + best]):
            best = value
    if best != NONE and weights[first + best] > 0:
        park(search, Job.VALUE, best, frame.estimate - math.log(weights[first + best]), 1)


@routine
def choose_value(formula: Formula, search: Search, variable: int, value: int) -> None:
    choose(formula, search, variable, value, leaf(formula, variable, value))


@routine
def _add_mass(search: Search, path: int, share: float) -> None:
    choice = search.choices[search.events[path].choice]
    choice.mass += share * math.exp(-choice.cost)


@entry
def open_mass(machine: Machine, search: Search) -> float:
    """A bound on the probability of all proofs not yet found.

    The open derivations below a choice cannot together be likelier than the way up from it.
    """
    choices, weights = search.choices, machine.formula.weights
    for index in range(choices.size):
        choices[index].mass = 1.0 if choices[index].abandoned else 0.0
    if search.outcome != Outcome.FAILED:
        _add_mass(search, search.path, 1.0)
    for index in range(search.tasks.size):
        _add_mass(search, search.tasks[index].path, 1.0)
    for index in range(search.frontier.size):
        task, share = search.parked[search.frontier[index].item], 1.0
        if task.job == Job.VALUE:
            variable = machine.formula.variables[machine.frames[task.frame].subject]
            share = weights[variable.first_weight + task.cursor]
            for value in range(variable.size):
                if _comes_after(weights, variable.first_weight, value, task.cursor):
                    share += weights[variable.first_weight + value]
        _add_mass(search, task.path, share)
    for index in range(choices.size - 1, 0, -1):
        choice = choices[index]
        if choice.mass:
            choices[choice.previous].mass += min(choice.mass, math.exp(-choice.cost))
    return min(choices[0].mass, 1.0)


@entry
def list_choices(machine: Machine, search: Search, path: int) -> bool:
    """Put the literals that a derivation assumed in `integers`. True if its cost is its exact probability."""
    choice, is_product = search.choices[search.events[path].choice], True
    machine.integers.size = 0
    while choice.length:
        push(machine.integers, choice.literal)
        is_product &= choice.variable != NONE
        choice = search.choices[choice.previous]
    return is_product


@entry
def combine_listed(machine: Machine, conjunctive: bool) -> int:
    """The AND or the OR of the literals in `integers`."""
    return combine(machine.formula, Gate.AND if conjunctive else Gate.OR, machine.integers)
