"""Grounding by tabled resolution: every distinct call is solved once, and each answer gets a literal.

Scheduling is local: a new call runs to its end before its caller sees an answer. Calls that depend on each
other are found as in Tarjan's algorithm and completed together. So negation and `findall` see complete
tables, or else have met a cycle through themselves.
"""

from combicore.errors import LimitError
from dplastar.engine.body import begin, run
from dplastar.engine.codes import TAG_BITS, Op
from dplastar.engine.database import push_clauses
from dplastar.engine.formula import FALSE, TRUE, Gate, add_input, clear_formula, conjoin, leaf, new_gate
from dplastar.engine.frames import drop_frames, resume, root_frame
from dplastar.engine.machine import Answer, Job, Machine, Outcome, Status
from dplastar.errors import IndirectCallCycleError, NegativeCycle
from dplastar.native.compiling import entry, routine
from dplastar.native.containers import clear, insert, lookup, truncate
from dplastar.native.primitives import add, pop, push
from dplastar.native.structs import NONE


@entry
def abandon_tables(machine: Machine) -> None:
    """Have later calls start new tables. The old ones stay readable."""
    tabling = machine.tabling
    clear(tabling.table_of_goal)
    clear(tabling.answer_of_term)
    tabling.consumers.size = tabling.assumptions.size = tabling.tasks.size = tabling.incomplete.size = 0


@entry
def reset(machine: Machine, term_cells: int) -> None:
    """Forget all but the program, whose terms fill `term_cells` cells."""
    abandon_tables(machine)
    if term_cells < machine.terms.cells.size:
        clear(machine.exchange.kept_of_term)
    truncate(machine.terms, term_cells)
    clear_formula(machine.formula)
    machine.tabling.tables.size = machine.tabling.answers.size = machine.frames.size = machine.saved.size = 0


@routine
def _assume(machine: Machine, literal: int) -> None:
    if literal != TRUE:
        machine.path = add(machine.tabling.assumptions, literal=literal, previous=machine.path)


@routine
def _take_path(machine: Machine) -> int:
    """The conjunction of what the running clause has assumed, which is then forgotten."""
    literal, assumptions = TRUE, machine.tabling.assumptions
    while machine.path != NONE:
        literal = conjoin(machine.formula, assumptions[machine.path].literal, literal)
        machine.path = assumptions[machine.path].previous
    return literal


@routine
def _open_gate(machine: Machine, answer: Answer) -> int:
    """An answer's literal, in a form that later derivations can add to."""
    if answer.literal != TRUE and not answer.has_own_gate:
        answer.literal, answer.has_own_gate = new_gate(machine.formula, Gate.OR, answer.literal), True
    return answer.literal


@routine
def _record_answer(machine: Machine) -> None:
    tabling, literal = machine.tabling, _take_path(machine)
    if literal == FALSE:
        return
    index = machine.frames[machine.caller].subject
    table, known = tabling.tables[index], lookup(tabling.answer_of_term, index, machine.goal)
    # A recursive table would yield duplicates without end, so it merges them too.
    if known != NONE and not (table.keeps_duplicates and table.last_consumer == NONE):
        answer = tabling.answers[known]
        if answer.literal not in (TRUE, literal):
            certain = literal in (TRUE, answer.literal ^ 1)
            add_input(machine.formula, _open_gate(machine, answer), literal)
            answer.literal = TRUE if certain else answer.literal
        return
    new = add(tabling.answers, term=machine.goal, variables=machine.numbered.size, literal=literal, next=NONE)
    insert(tabling.answer_of_term, index, machine.goal, new)
    if table.last_answer == NONE:
        table.first_answer = new
    else:
        tabling.answers[table.last_answer].next = new
    table.last_answer = new
    waiting = table.last_consumer
    while waiting != NONE:
        consumer = tabling.consumers[waiting]
        if not consumer.scheduled:
            consumer.scheduled = True
            add(tabling.tasks, job=Job.CONSUME, frame=consumer.frame, cursor=waiting, path=consumer.path)
        waiting = consumer.previous
        machine.work += 1


@routine
def _deliver(machine: Machine, frame: int) -> None:
    """Have a frame go on with the answers of its table, which is not being started now."""
    tabling, row, steps = machine.tabling, machine.frames[frame], machine.database.steps
    table, needs_all = tabling.tables[row.subject], steps[row.step - 1].op == Op.COMPLETE
    if table.complete:
        add(tabling.tasks, job=Job.RELEASE, frame=frame)
        job = Job.CONTINUE if needs_all else Job.ANSWERS
        add(tabling.tasks, job=job, frame=frame, cursor=table.first_answer, path=machine.path)
        return
    if needs_all:
        machine.clause, machine.caller, machine.goal = row.clause, row.caller, row.goal
        if steps[row.step].op == Op.NONE_HOLDS:
            raise NegativeCycle("a goal depends on its own negation")
        raise IndirectCallCycleError("a goal depends on the list of its own answers")
    tabling.oldest_needed = min(tabling.oldest_needed, row.subject)
    table.last_consumer = add(
        tabling.consumers,
        frame=frame,
        path=machine.path,
        last_seen=NONE,
        scheduled=True,
        previous=table.last_consumer,
    )
    add(tabling.tasks, job=Job.CONSUME, frame=frame, cursor=table.last_consumer, path=machine.path)


@routine
def _call(machine: Machine, frame: int, keeps_duplicates: bool) -> None:
    tabling, row = machine.tabling, machine.frames[frame]
    row.subject = lookup(tabling.table_of_goal, row.goal, keeps_duplicates)
    if row.subject != NONE:
        _deliver(machine, frame)
        return
    if row.depth > machine.max_depth:
        raise LimitError("calls nest deeper than the limit (depth)")
    row.subject = add(
        tabling.tables,
        first_answer=NONE,
        last_answer=NONE,
        last_consumer=NONE,
        keeps_duplicates=keeps_duplicates,
        any_answer=NONE,
    )
    insert(tabling.table_of_goal, row.goal, keeps_duplicates, row.subject)
    push(tabling.incomplete, row.subject)
    add(tabling.tasks, job=Job.FINISH, frame=frame, cursor=tabling.oldest_needed, path=machine.path)
    tabling.oldest_needed = row.subject
    push_clauses(machine, tabling.tasks, frame, NONE)


@routine
def _finish(machine: Machine, frame: int, needed_before: int) -> None:
    tabling, table = machine.tabling, machine.frames[frame].subject
    if tabling.oldest_needed >= table:
        while not tabling.tables[table].complete:
            tabling.tables[pop(tabling.incomplete)].complete = True
        drop_frames(machine, frame + 1)
    tabling.oldest_needed = min(tabling.oldest_needed, needed_before)
    _deliver(machine, frame)


@routine
def _consume(machine: Machine, frame: int, index: int) -> bool:
    tabling, consumer = machine.tabling, machine.tabling.consumers[index]
    if consumer.last_seen == NONE:
        unseen = tabling.tables[machine.frames[frame].subject].first_answer
    else:
        unseen = tabling.answers[consumer.last_seen].next
    if unseen == NONE:
        consumer.scheduled = False
        return False
    consumer.last_seen = unseen
    add(tabling.tasks, job=Job.CONSUME, frame=frame, cursor=index, path=machine.path)
    answer = tabling.answers[unseen]
    _assume(machine, _open_gate(machine, answer))
    return resume(machine, frame, answer.term, answer.variables)


@routine
def _take_task(machine: Machine) -> bool:
    """Whether the next task leaves a clause ready to run."""
    tasks = machine.tabling.tasks
    task = tasks[tasks.size - 1]
    job, frame, cursor, machine.path = task.job, task.frame, task.cursor, task.path
    tasks.size -= 1
    machine.work += 1
    if job == Job.CONSUME:
        return _consume(machine, frame, cursor)
    if job == Job.FINISH:
        _finish(machine, frame, cursor)
        return False
    if job == Job.RELEASE:
        if frame == machine.frames.size - 1:
            drop_frames(machine, frame)
        return False
    if not begin(machine, tasks, job, frame, cursor):
        return False
    if job == Job.ANSWERS:
        _assume(machine, machine.tabling.answers[cursor].literal)
    elif job == Job.VALUE:
        _assume(machine, leaf(machine.formula, machine.frames[frame].subject, cursor))
    return True


@routine
def _run_clause(machine: Machine) -> int:
    tabling = machine.tabling
    outcome = run(machine, tabling.tasks)
    while outcome == Outcome.ASSUME and machine.literal != FALSE:
        if machine.database.steps[machine.step - 1].op == Op.CHOOSE:
            _assume(machine, _take_path(machine))  # so that the heads of a disjunction share one body
        _assume(machine, machine.literal)
        outcome = run(machine, tabling.tasks)
    if outcome == Outcome.EXIT:
        _record_answer(machine)
    elif outcome == Outcome.CALL:
        _call(machine, machine.frame, tabling.tables[machine.frames[machine.caller].subject].keeps_duplicates)
    elif outcome == Outcome.COMPLETE:
        _call(machine, machine.frame, machine.database.steps[machine.step - 1].detail == 1)
    elif outcome == Outcome.PICK:
        variable = machine.formula.variables[machine.frames[machine.frame].subject]
        for value in range(variable.size - 1, -1, -1):
            add(tabling.tasks, job=Job.VALUE, frame=machine.frame, cursor=value, path=machine.path)
    return outcome


@entry
def ground(machine: Machine, goal: int, variables: int, keeps_duplicates: bool, until: int) -> int:
    """Start on a goal, or go on if that is NONE, and return a Status. Once DONE, `table` is the goal's."""
    if goal != NONE:
        machine.path, machine.tabling.oldest_needed = NONE, machine.tabling.tables.size
        _call(machine, root_frame(machine, goal, variables), keeps_duplicates)
    while machine.tabling.tasks.size:
        if machine.work >= until:
            return Status.PAUSED
        if _take_task(machine) and _run_clause(machine) == Outcome.FOREIGN:
            return Status.FOREIGN
    return Status.DONE


@entry
def take_reply(machine: Machine) -> None:
    """Turn the terms in `integers`, each followed by its number of variables, into answers from Python."""
    listed, machine.reply = machine.integers, NONE
    for index in range(listed.size - 2, -1, -2):
        term, variables = listed[index], listed[index + 1] >> TAG_BITS
        machine.reply = add(machine.tabling.answers, term=term, variables=variables, next=machine.reply)
