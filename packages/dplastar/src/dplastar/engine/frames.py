"""Entering a clause, setting it aside at a call, and taking it up again with an answer."""

from dplastar.engine.bindings import allocate, copy, unify
from dplastar.engine.codes import Tag
from dplastar.engine.database import ROOT_STEP
from dplastar.engine.machine import Machine
from dplastar.native.compiling import routine
from dplastar.native.primitives import add, push
from dplastar.native.structs import NONE

_FIRST_VARIABLE = int(Tag.VARIABLE)


@routine
def root_frame(machine: Machine, goal: int, variables: int) -> int:
    machine.clause = machine.caller = NONE
    return add(
        machine.frames,
        clause=NONE,
        step=ROOT_STEP,
        caller=NONE,
        saved=machine.saved.size,
        variables=variables,
        goal=goal,
        goal_variables=variables,
    )


@routine
def enter(machine: Machine, frame: int, clause: int) -> bool:
    """Start a clause for a frame's goal, if its head fits."""
    row, caller = machine.database.clauses[clause], machine.frames[frame]
    machine.clause, machine.step, machine.caller = clause, row.first_step, frame
    machine.bindings.size = machine.numbered.size = 0
    allocate(machine, row.variables + caller.goal_variables)
    return unify(machine, row.head, 0, caller.goal, row.variables)


@routine
def suspend(machine: Machine, goal: int) -> None:
    """Save the running clause as `machine.frame`. `goal` is the only copy made since `begin_copy`."""
    goal_variables, saved = machine.numbered.size, machine.saved.size
    slots = machine.database.clauses[machine.clause].variables
    for slot in range(slots):
        push(machine.saved, copy(machine, _FIRST_VARIABLE, slot))
    machine.frame = add(
        machine.frames,
        clause=machine.clause,
        step=machine.step,
        caller=machine.caller,
        depth=machine.frames[machine.caller].depth + 1,
        saved=saved,
        slots=slots,
        variables=machine.numbered.size,
        goal=goal,
        goal_variables=goal_variables,
    )


@routine
def restore(machine: Machine, frame: int) -> int:
    """Make a frame's clause the running one, and return the base of its goal."""
    row = machine.frames[frame]
    machine.clause, machine.step, machine.caller = row.clause, row.step, row.caller
    machine.bindings.size = machine.numbered.size = 0
    saved, slots = row.saved, row.slots
    for index in range(saved, saved + slots):
        add(machine.bindings, term=machine.saved[index], base=slots, number=NONE)
    return allocate(machine, row.variables)


@routine
def resume(machine: Machine, frame: int, answer: int, variables: int) -> bool:
    """Restore a frame and unify its goal with an answer."""
    base = restore(machine, frame)
    return unify(machine, machine.frames[frame].goal, base, answer, allocate(machine, variables))


@routine
def drop_frames(machine: Machine, first: int) -> None:
    if first < machine.frames.size:
        machine.saved.size = machine.frames[first].saved
        machine.frames.size = first
