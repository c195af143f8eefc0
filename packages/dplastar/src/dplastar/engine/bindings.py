"""Unification and copying, under the bindings of the running clause. Ground terms are never entered."""

from combicore.errors import LimitError
from dplastar.engine.codes import TAG_BITS, TAG_MASK, Tag
from dplastar.engine.machine import Machine
from dplastar.engine.store import RANGE, argument, build, functor, may_equal
from dplastar.errors import OccursCheck
from dplastar.native.compiling import routine
from dplastar.native.containers import LENGTH_MASK
from dplastar.native.primitives import add, pop, push
from dplastar.native.structs import NONE

UNBOUND = NONE
"""Tagged as a variable, with a number that none has."""
MAX_VISITS = 20_000_000
"""Shared subterms can make a small term unfold to an enormous one."""


@routine
def allocate(machine: Machine, count: int) -> int:
    """Add unbound variables, and return their base."""
    base = machine.bindings.size
    for _ in range(count):
        add(machine.bindings, term=UNBOUND, number=NONE)
    return base


@routine
def resolve(machine: Machine, term: int, base: int) -> tuple[int, int]:
    """Follow bindings to a term that is no variable, or to an unbound one."""
    while term & TAG_MASK == Tag.VARIABLE:
        binding = machine.bindings[base + (term >> TAG_BITS)]
        if binding.term == UNBOUND:
            break
        term, base = binding.term, binding.base
    return term, base


@routine
def resolved_argument(machine: Machine, goal: int, position: int) -> tuple[int, int]:
    """An argument of one of the running clause's own goals."""
    return resolve(machine, argument(machine.terms, goal, position), 0)


@routine
def visit(machine: Machine, started: int) -> None:
    machine.work += 1
    if machine.work - started > MAX_VISITS:
        raise LimitError("a term has more than 20,000,000 parts")


@routine
def _check_absent(machine: Machine, slot: int, term: int, base: int) -> None:
    pending, started = machine.pending, machine.work
    floor = add(pending, term=term, base=base)
    while pending.size > floor:
        top = pending[pending.size - 1]
        term, base = resolve(machine, top.term, top.base)
        pending.size -= 1
        if term & TAG_MASK == Tag.OPEN:
            visit(machine, started)
            for position in range(functor(machine.terms, term) & LENGTH_MASK):
                add(pending, term=argument(machine.terms, term, position), base=base)
        elif term & TAG_MASK == Tag.VARIABLE and base + (term >> TAG_BITS) == slot:
            raise OccursCheck("a variable is unified with a term that contains it")


@routine
def _match(machine: Machine, left: int, left_base: int, right: int, right_base: int) -> bool:
    """Unify two terms at the top, and leave two compounds on `pending` for their arguments' turn."""
    left, left_base = resolve(machine, left, left_base)
    right, right_base = resolve(machine, right, right_base)
    if left & TAG_MASK < right & TAG_MASK:
        left, left_base, right, right_base = right, right_base, left, left_base
    if left & TAG_MASK < Tag.OPEN:
        return left == right
    if left & TAG_MASK == Tag.OPEN:
        if functor(machine.terms, left) == RANGE:
            return may_equal(machine.terms, left, right)
        add(machine.pending, term=left, base=left_base)
        add(machine.pending, term=right, base=right_base)
        return functor(machine.terms, left) == functor(machine.terms, right)
    slot = left_base + (left >> TAG_BITS)
    if right & TAG_MASK == Tag.OPEN:
        _check_absent(machine, slot, right, right_base)
    if right & TAG_MASK != Tag.VARIABLE or slot != right_base + (right >> TAG_BITS):
        machine.bindings[slot].term, machine.bindings[slot].base = right, right_base
    return True


@routine
def unify(machine: Machine, left: int, left_base: int, right: int, right_base: int) -> bool:
    """After a failure the bindings are garbage, which is fine, since the next task restores its own."""
    terms, pending, started = machine.terms, machine.pending, machine.work
    pending.size = 0
    if not _match(machine, left, left_base, right, right_base):
        return False
    while pending.size:
        visit(machine, started)
        first, second = pending[pending.size - 2], pending[pending.size - 1]
        left, left_base, right, right_base = first.term, first.base, second.term, second.base
        pending.size -= 2
        for position in range(functor(terms, left) & LENGTH_MASK):
            one, other = argument(terms, left, position), argument(terms, right, position)
            if not _match(machine, one, left_base, other, right_base):
                return False
    return True


@routine
def begin_copy(machine: Machine) -> None:
    """Number the unbound variables from 0 again. `numbered` lists those that copies have met since."""
    while machine.numbered.size:
        machine.bindings[pop(machine.numbered)].number = NONE


@routine
def _renumbered(machine: Machine, variable: int, base: int) -> int:
    slot = base + (variable >> TAG_BITS)
    binding = machine.bindings[slot]
    if binding.number == NONE:
        binding.number = machine.numbered.size
        push(machine.numbered, slot)
    return binding.number << TAG_BITS | Tag.VARIABLE


@routine
def _copy_compound(machine: Machine, term: int, base: int) -> int:
    terms, pending, started = machine.terms, machine.pending, machine.work
    pending.size, position = 0, 0
    while True:
        header = functor(terms, term)
        if position < header & LENGTH_MASK:
            part, part_base = resolve(machine, argument(terms, term, position), base)
            position += 1
            if part & TAG_MASK == Tag.OPEN:
                visit(machine, started)
                add(pending, term=term, base=base, position=position)
                term, base, position = part, part_base, 0
            elif part & TAG_MASK == Tag.VARIABLE:
                push(terms.stack, _renumbered(machine, part, part_base))
            else:
                push(terms.stack, part)
        elif pending.size:
            push(terms.stack, build(terms, header))
            parent = pending[pending.size - 1]
            term, base, position = parent.term, parent.base, parent.position
            pending.size -= 1
        else:
            return build(terms, header)


@routine
def copy(machine: Machine, term: int, base: int) -> int:
    """The term with its bindings filled in, which no longer needs them."""
    term, base = resolve(machine, term, base)
    if term & TAG_MASK < Tag.OPEN:
        return term
    if term & TAG_MASK == Tag.VARIABLE:
        return _renumbered(machine, term, base)
    return _copy_compound(machine, term, base)


@routine
def snapshot(machine: Machine, term: int) -> int:
    """A copy, numbered from 0, of a term of the running clause."""
    begin_copy(machine)
    return copy(machine, term, 0)
