"""Running a clause's body up to the next thing that its driver must decide on."""

from combicore.errors import LimitError
from dplastar.engine.bindings import begin_copy, copy, resolved_argument, snapshot, unify
from dplastar.engine.checks import Verdict, check
from dplastar.engine.choices import domain_literal, domain_value, random_variable
from dplastar.engine.codes import TAG_BITS, TAG_MASK, Op, Tag
from dplastar.engine.formula import Gate, combine, leaf
from dplastar.engine.frames import enter, restore, resume, suspend
from dplastar.engine.machine import Job, Machine, Outcome, Task
from dplastar.engine.store import CONS, argument, build, functor
from dplastar.native.compiling import routine
from dplastar.native.containers import LENGTH_MASK
from dplastar.native.primitives import add, push
from dplastar.native.structs import NONE, Vector

_ONE = 1 << TAG_BITS


@routine
def _applied_goal(machine: Machine, call: int) -> int:
    """A copy of the goal that `call(Closure, Extra...)` stands for."""
    terms = machine.terms
    closure, base = resolved_argument(machine, call, 0)
    header, extra = functor(terms, closure), (functor(terms, call) & LENGTH_MASK) - 1
    begin_copy(machine)
    if header == NONE:
        return copy(machine, closure, base)
    for position in range(header & LENGTH_MASK):
        push(terms.stack, copy(machine, argument(terms, closure, position), base))
    for position in range(extra):
        push(terms.stack, copy(machine, argument(terms, call, 1 + position), 0))
    return build(terms, header + extra)


@routine
def _any_answer(machine: Machine) -> int:
    table, answers, literals = (
        machine.tabling.tables[machine.table],
        machine.tabling.answers,
        machine.integers,
    )
    if table.any_answer == NONE:
        literals.size, index = 0, table.first_answer
        while index != NONE:
            push(literals, answers[index].literal)
            index = answers[index].next
        table.any_answer = combine(machine.formula, Gate.OR, literals)
    return table.any_answer


@routine
def _assumed_literal(machine: Machine, op: int, detail: int, goal: int) -> int:
    if op == Op.NONE_HOLDS:
        return _any_answer(machine) ^ 1
    if op == Op.HOLDS:
        return (resolved_argument(machine, goal, 0)[0] >> TAG_BITS) ^ detail
    return leaf(machine.formula, random_variable(machine, goal), detail)


@routine
def _generate(machine: Machine, tasks: Vector[Task], op: int) -> int:
    """Add the task that yields the solutions of a builtin, for the frame just saved."""
    goal = machine.frames[machine.frame].goal
    if op == Op.SUFFIX:
        whole = argument(machine.terms, goal, 0)
        add(tasks, job=Job.SUFFIXES, frame=machine.frame, cursor=whole, path=machine.path)
        return Outcome.FAILED
    if op == Op.BETWEEN:
        low, high = argument(machine.terms, goal, 0), argument(machine.terms, goal, 1)
        value = argument(machine.terms, goal, 2)
        if (low | high) & TAG_MASK == Tag.INTEGER and value & TAG_MASK in (Tag.INTEGER, Tag.VARIABLE):
            first = value if value & TAG_MASK == Tag.INTEGER else low
            if low <= first <= high:
                add(tasks, job=Job.RANGE, frame=machine.frame, cursor=first, path=machine.path)
            return Outcome.FAILED
    add(tasks, job=Job.REPLY, frame=machine.frame, path=machine.path)
    return Outcome.FOREIGN


@routine
def run(machine: Machine, tasks: Vector[Task]) -> int:
    """Take steps until one has an Outcome. FAILED also means that new tasks carry the derivation on."""
    while True:
        step = machine.database.steps[machine.step]
        op, detail, goal = step.op, step.detail, step.goal
        machine.step += 1
        machine.work += 1
        if op < Op.UNIFY:
            break
        verdict = check(machine, op, detail, goal)
        if verdict == Verdict.NO:
            return Outcome.FAILED
        if verdict == Verdict.DECLINED:
            break
    if op == Op.STOP:
        return Outcome.STOP
    if op == Op.EXIT:
        caller = machine.frames[machine.caller]
        begin_copy(machine)
        machine.goal = copy(machine, goal, 0) if caller.goal_variables else caller.goal
        return Outcome.EXIT
    if Op.NONE_HOLDS <= op <= Op.CHOOSE:
        machine.literal = _assumed_literal(machine, op, detail, goal)
        return Outcome.ASSUME
    variable = NONE
    if op == Op.PICK:
        variable = random_variable(machine, argument(machine.terms, goal, 0))
        goal = argument(machine.terms, goal, 1)
        wanted = snapshot(machine, goal)
        if wanted & TAG_MASK < Tag.OPEN:
            machine.literal = domain_literal(machine, variable, wanted)
            return Outcome.ASSUME
    suspend(machine, _applied_goal(machine, goal) if op == Op.APPLY else snapshot(machine, goal))
    machine.frames[machine.frame].subject = variable
    if op <= Op.APPLY:
        return Outcome.CALL
    if op == Op.COMPLETE or op == Op.FOREIGN or op == Op.ORDER:
        machine.saw_unbound |= machine.frames[machine.frame].goal_variables > 0
    if op == Op.COMPLETE:
        return Outcome.COMPLETE
    if op == Op.PICK:
        return Outcome.PICK
    return _generate(machine, tasks, op)


@routine
def _next_solution(machine: Machine, tasks: Vector[Task], job: int, frame: int, cursor: int) -> bool:
    """Bind the last argument of `between/3` or `$suffix/2`, and leave a task for the next value."""
    terms, goal, base = machine.terms, machine.frames[frame].goal, restore(machine, frame)
    result = argument(terms, goal, (functor(terms, goal) & LENGTH_MASK) - 1)
    if job == Job.RANGE:
        if cursor < argument(terms, goal, 1) and cursor != result:
            add(tasks, job=job, frame=frame, cursor=cursor + _ONE, path=machine.path)
    elif functor(terms, cursor) == CONS:
        add(tasks, job=job, frame=frame, cursor=argument(terms, cursor, 1), path=machine.path)
    elif cursor & TAG_MASK == Tag.VARIABLE:
        raise LimitError("a list whose tail is unbound has no end")
    return unify(machine, result, base, cursor, base)


@routine
def begin(machine: Machine, tasks: Vector[Task], job: int, frame: int, cursor: int) -> bool:
    """Set up the running clause for one of the jobs that both drivers have. False if that fails."""
    if job == Job.CLAUSE:
        return enter(machine, frame, cursor)
    if job <= Job.REPLY:
        cursor = machine.reply if job == Job.REPLY else cursor
        if cursor == NONE:
            return False
        answer = machine.tabling.answers[cursor]
        if answer.next != NONE:
            add(tasks, job=Job.ANSWERS, frame=frame, cursor=answer.next, path=machine.path)
        return resume(machine, frame, answer.term, answer.variables)
    if job <= Job.SUFFIXES:
        return _next_solution(machine, tasks, job, frame, cursor)
    row, base = machine.frames[frame], restore(machine, frame)
    if job == Job.VALUE:
        return unify(machine, row.goal, base, domain_value(machine, row.subject, cursor), 0)
    machine.table = row.subject
    return True
