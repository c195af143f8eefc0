"""Ruling out a choice before searching below it, by running on with ranges in place of later choices.

A program that reads two numbers whole and then adds them finds out only at the very end that a digit was
wrong. Here each later digit is "0 to 9" all at once, so one run shows whether the sum can still come out.
Whatever ranges cannot decide counts as possible, so no proof is ever lost.
"""

import math

from dplastar.engine.body import begin, run
from dplastar.engine.choices import domain_value
from dplastar.engine.codes import TAG_BITS, TAG_MASK, Tag
from dplastar.engine.database import push_clauses
from dplastar.engine.formula import FALSE
from dplastar.engine.frames import drop_frames, resume
from dplastar.engine.machine import Job, Machine, Outcome, Task
from dplastar.engine.store import range_term
from dplastar.native.compiling import routine
from dplastar.native.primitives import add
from dplastar.native.structs import NONE, Vector

_MAX_STEPS = 5_000


@routine
def _domain_range(machine: Machine, variable: int) -> int:
    """NONE unless a network's values are all integers."""
    first = low = high = domain_value(machine, variable, 0) >> TAG_BITS
    stride = 0
    for value in range(machine.formula.variables[variable].size):
        term = domain_value(machine, variable, value)
        if term & TAG_MASK != Tag.INTEGER:
            return NONE
        low, high = min(low, term >> TAG_BITS), max(high, term >> TAG_BITS)
        stride = stride if stride == 1 else math.gcd(stride, (term >> TAG_BITS) - first)
    return range_term(machine.terms, low, high - low, stride) if high - low < 1 << 32 else NONE


@routine
def _may_succeed(machine: Machine, tasks: Vector[Task], last_step: int) -> bool:
    """Run the current clause on. False if it fails, or has handed over to new tasks."""
    while machine.work < last_step:
        outcome = run(machine, tasks)
        if outcome == Outcome.EXIT:
            resume(machine, machine.caller, machine.goal, machine.numbered.size)
        elif outcome == Outcome.PICK:
            variable = machine.frames[machine.frame].subject
            values = _domain_range(machine, variable)
            for value in range(machine.formula.variables[variable].size if values == NONE else 0):
                add(tasks, job=Job.VALUE, frame=machine.frame, cursor=value)
            if values == NONE or not resume(machine, machine.frame, values, 0):
                return False
        elif outcome == Outcome.CALL:
            push_clauses(machine, tasks, machine.frame, NONE)
            return False
        elif outcome != Outcome.ASSUME or machine.literal == FALSE:
            return outcome not in (Outcome.FAILED, Outcome.ASSUME)
    return True


@routine
def is_hopeless(machine: Machine, tasks: Vector[Task], frame: int, value: int) -> bool:
    """Whether no proof can follow from giving a value to the variable that a frame picks."""
    first_frame, saw_unbound, last_step = machine.frames.size, machine.saw_unbound, machine.work + _MAX_STEPS
    machine.looks_ahead, tasks.size, is_possible = True, 0, False
    add(tasks, job=Job.VALUE, frame=frame, cursor=value)
    while tasks.size and not is_possible:
        task = tasks[tasks.size - 1]
        job, frame, cursor = task.job, task.frame, task.cursor
        tasks.size -= 1
        machine.work += 1
        is_possible = machine.work >= last_step or (
            begin(machine, tasks, job, frame, cursor) and _may_succeed(machine, tasks, last_step)
        )
    drop_frames(machine, first_frame)
    machine.looks_ahead, machine.saw_unbound = False, saw_unbound
    return not is_possible
