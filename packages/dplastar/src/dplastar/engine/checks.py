"""The compiled builtins that succeed at most once."""

from enum import IntEnum, auto

from dplastar.engine.arithmetic import evaluate, possible_orders, value_term
from dplastar.engine.bindings import (
    allocate,
    begin_copy,
    copy,
    resolve,
    resolved_argument,
    snapshot,
    unify,
)
from dplastar.engine.codes import EQUAL, GREATER, LESS, TAG_BITS, TAG_MASK, Op, Symbol, Tag
from dplastar.engine.machine import Machine
from dplastar.engine.store import CONS, NIL, argument, build, functor
from dplastar.native.compiling import routine
from dplastar.native.containers import LENGTH_BITS
from dplastar.native.primitives import push
from dplastar.native.structs import NONE

_PAIR = Symbol.MINUS << LENGTH_BITS | 2
_BLIND_TO_RANGES = Op.DIFFER, Op.SAME, Op.HAS_TAG, Op.IS_GROUND


class Verdict(IntEnum):
    NO = 0
    YES = auto()
    DECLINED = auto()
    """Left to Python."""


@routine
def _standard_order(machine: Machine, left: int, right: int) -> int:
    """NONE unless both are small integers or ranked atoms."""
    tag, ranks = left & TAG_MASK, machine.atom_ranks
    if tag != right & TAG_MASK:
        return NONE
    if tag == Tag.ATOM and max(left, right) >> TAG_BITS < ranks.size:
        left, right = ranks[left >> TAG_BITS], ranks[right >> TAG_BITS]
    elif tag != Tag.INTEGER:
        return NONE
    return LESS if left < right else GREATER if left > right else EQUAL


@routine
def _length(machine: Machine, term: int, base: int) -> int:
    """The length of a proper list as a term, or NONE."""
    length = 0
    while functor(machine.terms, term) == CONS:
        term, base = resolve(machine, argument(machine.terms, term, 1), base)
        length += 1
    machine.work += length >> 3
    return length << TAG_BITS if term == NIL else NONE


@routine
def _list_answers(machine: Machine) -> int:
    """The list of `Answer-Literal` pairs of the table just completed, as a fresh copy."""
    terms, answers = machine.terms, machine.tabling.answers
    begin_copy(machine)
    count, index = 0, machine.tabling.tables[machine.table].first_answer
    while index != NONE:
        answer = answers[index]
        push(terms.stack, copy(machine, answer.term, allocate(machine, answer.variables)))
        push(terms.stack, answer.literal << TAG_BITS)
        push(terms.stack, build(terms, _PAIR))
        count, index = count + 1, answer.next
    pairs = NIL
    for _ in range(count):
        push(terms.stack, pairs)
        pairs = build(terms, CONS)
    return pairs


@routine
def _check_one(machine: Machine, op: int, detail: int, goal: int) -> bool:
    term, base = resolved_argument(machine, goal, 0)
    machine.saw_unbound |= op == Op.HAS_TAG and term & TAG_MASK == Tag.VARIABLE
    if op == Op.HAS_TAG:
        return detail >> (term & TAG_MASK) & 1 == 1
    if op == Op.IS_GROUND:
        is_ground = snapshot(machine, goal) & TAG_MASK == Tag.GROUND
        machine.saw_unbound |= not is_ground
        return is_ground
    pairs = _list_answers(machine)
    return unify(machine, term, base, pairs, allocate(machine, machine.numbered.size))


@routine
def _check_copies(machine: Machine, op: int, detail: int, left: int, right: int) -> bool:
    """The builtins that must not bind the variables of their first argument."""
    first = snapshot(machine, left)
    if op == Op.COPY:
        machine.saw_unbound = True
        return unify(machine, first, allocate(machine, machine.numbered.size), right, 0)
    second = copy(machine, right, 0)
    machine.saw_unbound |= machine.numbered.size > 0
    if op == Op.SAME:
        return (first == second) == detail
    base = allocate(machine, machine.numbered.size)
    return not unify(machine, first, base, second, base)


@routine
def check(machine: Machine, op: int, detail: int, goal: int) -> int:
    if op == Op.FAIL:
        return Verdict.NO
    if machine.looks_ahead and op in _BLIND_TO_RANGES and snapshot(machine, goal) & TAG_MASK == Tag.OPEN:
        return Verdict.DECLINED
    if op >= Op.HAS_TAG:
        return _check_one(machine, op, detail, goal)
    left, right = argument(machine.terms, goal, 0), argument(machine.terms, goal, 1)
    if op == Op.COMPARE:
        machine.operands.size = 0
        if not (evaluate(machine, left, 0) and evaluate(machine, right, 0)):
            return Verdict.DECLINED
        return possible_orders(machine.operands[0], machine.operands[1]) & detail != 0
    if op == Op.ORDER:
        outcome = _standard_order(machine, resolve(machine, left, 0)[0], resolve(machine, right, 0)[0])
        if outcome == NONE:
            return Verdict.DECLINED
        return outcome & detail != 0
    if op == Op.IS:
        right = value_term(machine, right, 0)
    elif op == Op.LENGTH:
        items, base = resolve(machine, left, 0)
        left, right = right, _length(machine, items, base)
    elif op != Op.UNIFY:
        return _check_copies(machine, op, detail, left, right)
    if right == NONE:
        return Verdict.DECLINED
    return unify(machine, left, 0, right, 0)
