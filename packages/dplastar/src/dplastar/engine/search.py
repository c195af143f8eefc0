"""DPLA*: best-first search for proofs in the SLD tree (Manhaeve, Marra and De Raedt, KR 2021).

A derivation costs −log of the probability of its choices. A choice made twice costs once, and two values of
one variable end the derivation. Negation, `findall` and left recursion use tables, which Python has the
other driver fill.

When a young search lacks an answer from a model, it starts guessing: it runs on depth first, as if every
choice were free, only to gather more requests. The model answers those of a whole batch together, and the
searches start again.
"""

import math

from dplastar.engine.bindings import snapshot
from dplastar.engine.body import begin, run
from dplastar.engine.codes import TAG_MASK, Op, Tag
from dplastar.engine.database import push_clauses
from dplastar.engine.formula import FALSE, TRUE, Gate
from dplastar.engine.frames import restore, resume, root_frame, suspend
from dplastar.engine.frontier import (
    Happening,
    Search,
    choose,
    choose_value,
    chosen_value,
    park,
    park_next_value,
    record,
)
from dplastar.engine.lookahead import is_hopeless
from dplastar.engine.machine import Job, Machine, Outcome, Status
from dplastar.engine.requests import ESTIMATE, keep, request, take_weights
from dplastar.engine.store import NIL, functor
from dplastar.native.compiling import entry, routine
from dplastar.native.containers import clear, dequeue, insert, lookup
from dplastar.native.primitives import add, bits_of, float_of, push
from dplastar.native.structs import NONE

_GOING = NONE
"""Not a Status: nothing is needed from Python."""
GUESSING_STEPS = 20_000
_LEAST_ESTIMATE = 1e-300
_SPARE_CHOICES, _PATIENCE = 16, 4


@entry
def start_search(machine: Machine, search: Search, goal: int, variables: int) -> None:
    """Start a new search. The machine's `integers` hold the functors that the heuristic knows."""
    search.tasks.size = search.parked.size = search.frontier.size = search.choices.size = 0
    search.events.size, search.rank, search.guessing = 0, 0.0, False
    search.may_look_ahead = True
    for pairs in (search.shallowest, search.guided, search.estimates, search.stand_ins):
        clear(pairs)
    for index in range(machine.integers.size):
        insert(search.guided, machine.integers[index], 0, 1)
    add(search.choices, previous=NONE, variable=NONE)
    search.path = add(search.events, previous=NONE)
    search.outcome, search.frame, search.too_deep = Outcome.CALL, root_frame(machine, goal, variables), NONE


@entry
def set_estimate(search: Search, goal: int, cost: float) -> None:
    insert(search.estimates, goal, 0, bits_of(cost))


@entry
def set_stand_in(machine: Machine, search: Search, goal: int, literal: int) -> None:
    """Have the negation of a goal use `literal` in place of the goal's table."""
    table = add(machine.tabling.tables, first_answer=NONE, complete=True, any_answer=literal)
    insert(search.stand_ins, goal, 0, table)


@routine
def _guesses(machine: Machine, search: Search) -> bool:
    """Start guessing, if that is still allowed."""
    if not search.guessing and machine.work < search.last_guess:
        search.guessing, search.last_guess = True, machine.work + GUESSING_STEPS
    return search.guessing


@routine
def _is_guided(machine: Machine, search: Search, goal: int) -> bool:
    return goal & TAG_MASK < Tag.OPEN and lookup(search.guided, functor(machine.terms, goal), 0) != NONE


@entry
def list_guided_goals(machine: Machine, search: Search, path: int) -> None:
    """Add the goals of a proof to those that the heuristic learns from."""
    while path != NONE:
        event = search.events[path]
        if event.happening == Happening.PROVED and _is_guided(machine, search, event.subject):
            push(machine.exchange.proved, request(machine.exchange, ESTIMATE, keep(machine, event.subject)))
        path = event.previous


@routine
def _goal_cost(machine: Machine, search: Search, goal: int) -> float:
    """The heuristic's cost for a goal. Negative if it is yet to be asked, with the goal in `wanted`."""
    if not _is_guided(machine, search, goal):
        return 0.0
    if search.requests_estimates:
        exchange = machine.exchange
        offset = exchange.requests[request(exchange, ESTIMATE, keep(machine, goal))].offset
        if offset != NONE:
            return -math.log(min(max(exchange.answers[offset], _LEAST_ESTIMATE), 1.0))
    elif lookup(search.estimates, goal, 0) != NONE:
        return float_of(lookup(search.estimates, goal, 0))
    search.wanted = goal
    return -1.0


@routine
def _estimate_rest(machine: Machine, search: Search) -> bool:
    """Add up the heuristic over the goals that follow the current one. False if one is not known yet."""
    frame, steps = machine.frames[search.frame], machine.database.steps
    total = 0.0 if frame.caller == NONE else machine.frames[frame.caller].estimate
    restore(machine, search.frame)
    step, is_known = frame.step, True
    while steps[step].op > Op.STOP:
        if steps[step].op == Op.CALL:
            cost = _goal_cost(machine, search, snapshot(machine, steps[step].goal))
            total, is_known = total + cost, is_known and cost >= 0
        step += 1
    frame.estimate = total
    return is_known


@routine
def _repeats_ancestor(machine: Machine, search: Search) -> bool:
    frame = machine.frames[search.frame]
    goal, shallowest = frame.goal, lookup(search.shallowest, frame.goal, 0)
    if shallowest == NONE or frame.depth < shallowest:
        insert(search.shallowest, goal, 0, frame.depth)
        return False
    while frame.depth > shallowest:
        frame = machine.frames[frame.caller]
        machine.work += 1
        if frame.goal == goal:
            return True
    return False


@routine
def _table_for(machine: Machine, search: Search, keeps_duplicates: bool) -> int:
    search.wanted = machine.frames[search.frame].goal
    return lookup(machine.tabling.table_of_goal, search.wanted, keeps_duplicates)


@routine
def _split(machine: Machine, search: Search) -> int:
    """Left recursion never ends in SLD. Take the call's answers from its table, and prove each in turn."""
    table, answers = _table_for(machine, search, False), machine.tabling.answers
    if table == NONE:
        return Status.NEEDS_TABLE
    first = machine.tabling.tables[table].first_answer
    index, count = first, 0
    while index != NONE:
        index, count = answers[index].next, count + 1
    record(search, Happening.NOTHING, NONE, 0)
    if search.penalises_splits:
        search.events[search.path].penalty += math.log(count + 1.0)
    index = first
    while index != NONE:
        park(search, Job.RETRY, index, machine.frames[search.frame].estimate, 0)
        index = answers[index].next
    machine.work += count
    return _GOING


@routine
def _call(machine: Machine, search: Search) -> int:
    frame = machine.frames[search.frame]
    if frame.depth > machine.max_depth:
        search.choices[search.events[search.path].choice].abandoned, search.too_deep = True, search.frame
    elif _repeats_ancestor(machine, search):
        # A proof that uses a ground goal to prove itself contains a shorter one.
        return _split(machine, search) if frame.goal_variables else _GOING
    elif search.guided.count and (not search.guessing or _is_guided(machine, search, frame.goal)):
        cost = _goal_cost(machine, search, frame.goal)
        if cost < 0:
            return Status.NEEDS_ESTIMATE
        park(search, Job.EXPAND, 0, frame.estimate + cost, 0)
    else:
        push_clauses(machine, search.tasks, search.frame, search.path)
    return _GOING


@routine
def _complete(machine: Machine, search: Search) -> int:
    frame, steps = machine.frames[search.frame], machine.database.steps
    frame.subject = _table_for(machine, search, steps[frame.step - 1].detail == 1)
    is_negation = steps[frame.step].op == Op.NONE_HOLDS
    if is_negation and lookup(search.stand_ins, frame.goal, 0) != NONE:
        frame.subject = lookup(search.stand_ins, frame.goal, 0)
    if frame.subject == NONE:
        return Status.NEEDS_TABLE
    if is_negation:
        record(search, Happening.REFUTED, frame.goal, frame.depth)
    add(search.tasks, job=Job.CONTINUE, frame=search.frame, path=search.path)
    return _GOING


@routine
def _assume(machine: Machine, search: Search) -> int:
    formula, literal, estimate = machine.formula, search.literal, machine.frames[search.frame].estimate
    node = formula.nodes[literal >> 1]
    if node.gate != Gate.LEAF or (literal & 1 and formula.variables[node.variable].size != 2):
        choose(formula, search, NONE, NONE, literal)
        add(search.tasks, job=Job.CONTINUE, frame=search.frame, path=search.path)
        return _GOING
    variable = formula.variables[node.variable]
    if not take_weights(machine, node.variable) and not _guesses(machine, search):
        search.wanted = node.variable
        return Status.NEEDS_WEIGHTS
    value = ((literal >> 1) - variable.first_leaf) ^ (literal & 1)
    earlier = chosen_value(formula, search, node.variable)
    if earlier == value or search.guessing:
        record(search, Happening.CHOSEN, variable.first_weight + value, 0)
        add(search.tasks, job=Job.CONTINUE, frame=search.frame, path=search.path)
    elif earlier == NONE and formula.weights[variable.first_weight + value] > 0:
        choose(formula, search, node.variable, value, literal)
        park(search, Job.CONTINUE, 0, estimate, 0)
    return _GOING


@routine
def _pick(machine: Machine, search: Search) -> int:
    index = search.wanted = machine.frames[search.frame].subject
    variable = machine.formula.variables[index]
    if not take_weights(machine, index) and not _guesses(machine, search):
        return Status.NEEDS_WEIGHTS
    earlier = chosen_value(machine.formula, search, index)
    if earlier == NONE and search.guessing:
        # Only the first derivation to get here goes on, which keeps guessing linear.
        for value in range(0 if variable.guessed else variable.size):
            add(search.tasks, job=Job.VALUE, frame=search.frame, cursor=value, path=search.path)
        variable.guessed = True
    elif earlier == NONE:
        park_next_value(machine, search, NONE)
    else:
        record(search, Happening.CHOSEN, variable.first_weight + earlier, 0)
        add(search.tasks, job=Job.VALUE, frame=search.frame, cursor=earlier, path=search.path)
    return _GOING


@routine
def _respond(machine: Machine, search: Search) -> int:
    """Deal with the outcome. If Python is needed, nothing has changed and this will be called again."""
    if search.outcome == Outcome.FOREIGN:
        search.outcome = Outcome.FAILED
        return Status.FOREIGN
    if search.outcome == Outcome.STOP:
        search.outcome = Outcome.FAILED
        return _GOING if search.guessing else Status.PROOF
    if search.guided.count and not _estimate_rest(machine, search):
        status: int = Status.NEEDS_ESTIMATE.value
    elif search.outcome == Outcome.CALL:
        status = _call(machine, search)
    elif search.outcome == Outcome.COMPLETE:
        status = _complete(machine, search)
    elif search.outcome == Outcome.ASSUME:
        status = _assume(machine, search)
    else:
        status = _pick(machine, search)
    if status == Status.NEEDS_ESTIMATE and search.requests_estimates and _guesses(machine, search):
        status = _GOING
    if status == _GOING:
        search.outcome = Outcome.FAILED
    return status


@routine
def _retry(machine: Machine, search: Search, frame: int, cursor: int) -> bool:
    """Call a goal again as one of its table's answers. Where that is unsafe, assume the answer's literal."""
    answer = machine.tabling.answers[cursor]
    is_safe = not (answer.variables or machine.saw_unbound)
    if not is_safe:
        choose(machine.formula, search, NONE, NONE, answer.literal)
    resumed = resume(machine, frame, answer.term, answer.variables)
    machine.step -= is_safe
    return resumed


@routine
def _is_ruled_out(machine: Machine, search: Search, frame: int, value: int) -> bool:
    """Look ahead once the search has begun to wander, and ever less often for a variable where that fails."""
    variable = machine.formula.variables[machine.frames[frame].subject]
    depth = search.choices[search.choices.size - 1].length
    if not search.may_look_ahead or search.choices.size <= 2 * depth + _SPARE_CHOICES:
        return False
    variable.hopeful += 1
    if variable.hopeful > _PATIENCE and variable.hopeful & (variable.hopeful - 1):
        return False
    add(search.tasks, job=Job.VALUE, frame=frame, cursor=value, path=search.path)  # in case of an error
    if is_hopeless(machine, search.ahead, frame, value):
        variable.hopeful = 0
    search.tasks.size -= 1
    return variable.hopeful == 0


@routine
def _take_task(machine: Machine, search: Search) -> bool:
    """Whether the best task leaves a clause ready to run."""
    was_parked = search.tasks.size == 0
    search.rank = search.frontier[0].rank if was_parked else search.rank
    task = search.parked[dequeue(search.frontier)] if was_parked else search.tasks[search.tasks.size - 1]
    job, frame, cursor = task.job, task.frame, task.cursor
    search.frame, search.path, machine.path = frame, task.path, task.path
    search.tasks.size -= not was_parked
    machine.work += 1
    if job == Job.EXPAND:
        push_clauses(machine, search.tasks, frame, search.path)
        return False
    if job == Job.RETRY:
        return _retry(machine, search, frame, cursor)
    if job == Job.VALUE and was_parked:
        park_next_value(machine, search, cursor)
        choose_value(machine.formula, search, machine.frames[frame].subject, cursor)
        if _is_ruled_out(machine, search, frame, cursor):
            return False
    return begin(machine, search.tasks, job, frame, cursor)


@routine
def _run_derivation(machine: Machine, search: Search) -> int:
    """Run the current clause, and its callers as it returns to them, up to an outcome to respond to."""
    while True:
        machine.path = search.path
        outcome = run(machine, search.tasks)
        if outcome == Outcome.EXIT:
            record(search, Happening.PROVED, machine.goal, machine.frames[machine.caller].depth)
            resume(machine, machine.caller, machine.goal, machine.numbered.size)
        elif outcome != Outcome.ASSUME or machine.literal != TRUE:
            break
    if outcome == Outcome.ASSUME:
        if machine.literal == FALSE:
            return Outcome.FAILED
        suspend(machine, snapshot(machine, NIL))
    search.frame, search.literal = machine.frame, machine.literal
    return outcome


@entry
def advance(machine: Machine, search: Search, until: int) -> int:
    """Search on and return a Status. At a PROOF, `search.path` is its history."""
    while machine.work < until:
        if search.outcome != Outcome.FAILED:
            status = _respond(machine, search)
            if status != _GOING:
                return status
        if not search.tasks.size and (
            not search.frontier.size or (search.guessing and search.frontier[0].rank > search.rank)
        ):
            return Status.DONE
        if search.guessing and machine.work > search.last_guess:
            return Status.DONE
        if _take_task(machine, search):
            search.outcome = _run_derivation(machine, search)
    return Status.PAUSED
