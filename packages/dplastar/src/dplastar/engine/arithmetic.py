"""The common part of arithmetic. It declines the rest, and every error, for `evaluation` to deal with."""

import math

from dplastar.engine.bindings import resolve, visit
from dplastar.engine.codes import (
    EQUAL,
    GREATER,
    LESS,
    MAX_SMALL_INTEGER,
    TAG_BITS,
    TAG_MASK,
    UNORDERED,
    Symbol,
    Tag,
)
from dplastar.engine.machine import Machine, Number
from dplastar.engine.store import RANGE, argument, float_term, float_value, functor, range_term
from dplastar.native.compiling import routine
from dplastar.native.containers import LENGTH_BITS, LENGTH_MASK
from dplastar.native.primitives import add
from dplastar.native.structs import NONE


@routine
def order(left: Number, right: Number) -> int:
    if not (left.is_float or right.is_float):
        return LESS if left.whole < right.whole else GREATER if left.whole > right.whole else EQUAL
    if left.real == right.real:
        return EQUAL
    return LESS if left.real < right.real else GREATER if left.real > right.real else UNORDERED


@routine
def possible_orders(left: Number, right: Number) -> int:
    """The same as `order`, unless one is a range."""
    if not (left.span or right.span):
        return order(left, right)
    if left.is_float or right.is_float:
        return LESS | EQUAL | GREATER | UNORDERED
    below, above = right.whole + right.span - left.whole, left.whole + left.span - right.whole
    return LESS * (below > 0) | GREATER * (above > 0) | EQUAL * (below >= 0 and above >= 0)


@routine
def _apply_to_ranges(symbol: int, left: Number, right: Number) -> bool:
    """Put in `left` a range that holds every result."""
    sizes = abs(left.real) + left.span, abs(right.real) + right.span
    largest = sizes[0] * sizes[1] if symbol == Symbol.TIMES else sizes[0] + sizes[1]
    if left.is_float or right.is_float or largest >= MAX_SMALL_INTEGER / 2:
        return False
    if symbol == Symbol.PLUS or symbol == Symbol.MINUS:
        left.whole += right.whole if symbol == Symbol.PLUS else -right.whole - right.span
        left.span, left.stride = left.span + right.span, math.gcd(left.stride, right.stride)
    elif symbol == Symbol.TIMES and not (left.span and right.span):
        factor, span = right.whole if left.span else left.whole, left.span + right.span
        left.whole = left.whole * right.whole + min(factor, 0) * span
        left.span, left.stride = span * abs(factor), (left.stride + right.stride) * abs(factor)
    else:
        return False
    left.real = left.whole
    return True


@routine
def _apply_unary(symbol: int, value: Number) -> bool:
    if value.span:
        return False
    if symbol == Symbol.MINUS or (symbol == Symbol.ABS and value.real < 0):
        value.whole, value.real = -value.whole, -value.real
        return True
    if symbol == Symbol.ROUND and value.is_float and abs(value.real) < MAX_SMALL_INTEGER / 2:
        value.is_float, value.whole = False, round(value.real)
        value.real = value.whole
    return symbol == Symbol.ABS or (symbol == Symbol.ROUND and not value.is_float)


@routine
def _apply_binary(symbol: int, left: Number, right: Number) -> bool:
    """Put the result in `left`."""
    if left.span or right.span:
        return _apply_to_ranges(symbol, left, right)
    is_float = left.is_float or right.is_float
    if symbol == Symbol.PLUS:
        left.whole, left.real = left.whole + right.whole, left.real + right.real
    elif symbol == Symbol.MINUS:
        left.whole, left.real = left.whole - right.whole, left.real - right.real
    elif symbol == Symbol.TIMES:
        left.whole, left.real = left.whole * right.whole, left.real * right.real
    elif symbol == Symbol.DIVIDE and right.real:
        left.real, is_float = left.real / right.real, True
    elif symbol == Symbol.FLOOR_DIVIDE and right.whole and not is_float:
        left.whole //= right.whole
    elif symbol == Symbol.MOD and right.whole and not is_float:
        left.whole %= right.whole
    elif Symbol.MIN <= symbol <= Symbol.MAX:
        if order(left, right) == (GREATER if symbol == Symbol.MIN else LESS):
            left.is_float, left.whole, left.real = right.is_float, right.whole, right.real
        return True
    else:
        return False
    left.is_float = is_float
    if is_float:
        return True
    fits = abs(left.real) < MAX_SMALL_INTEGER / 2  # the float tells whether the integer overflowed
    left.real = left.whole
    return fits


@routine
def evaluate(machine: Machine, term: int, base: int) -> bool:
    """Add the value of an expression to `operands`."""
    terms, pending, operands, started = machine.terms, machine.pending, machine.operands, machine.work
    pending.size = 0
    while True:
        term, base = resolve(machine, term, base)
        if term & TAG_MASK == Tag.INTEGER:
            add(operands, whole=term >> TAG_BITS, real=term >> TAG_BITS)
        elif term & TAG_MASK == Tag.FLOAT:
            add(operands, is_float=True, real=float_value(terms, term))
        elif 1 <= functor(terms, term) & LENGTH_MASK <= 2:
            visit(machine, started)
            add(pending, term=term, base=base)
        elif functor(terms, term) == RANGE:
            low, span = argument(terms, term, 0) >> TAG_BITS, argument(terms, term, 1) >> TAG_BITS
            add(operands, whole=low, real=low, span=span, stride=argument(terms, term, 2) >> TAG_BITS)
        else:
            return False
        while pending.size:
            top = pending[pending.size - 1]
            header = functor(terms, top.term)
            if top.position < header & LENGTH_MASK:
                term, base = argument(terms, top.term, top.position), top.base
                top.position += 1
                break
            if not _apply(machine, header):
                return False
            pending.size -= 1
        if not pending.size:
            return True


@routine
def _apply(machine: Machine, header: int) -> bool:
    operands, last = machine.operands, machine.operands.size - 1
    if header & LENGTH_MASK == 1:
        return _apply_unary(header >> LENGTH_BITS, operands[last])
    applied = _apply_binary(header >> LENGTH_BITS, operands[last - 1], operands[last])
    operands.size = last
    return applied


@routine
def value_term(machine: Machine, term: int, base: int) -> int:
    """The value of an expression as a term, or NONE."""
    machine.operands.size = 0
    if not evaluate(machine, term, base):
        return NONE
    value = machine.operands[0]
    if value.is_float:
        return float_term(machine.terms, value.real)
    return range_term(machine.terms, value.whole, value.span, value.stride)
