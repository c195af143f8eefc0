"""Building terms and taking them apart. A functor is a pool header: a symbol and an arity."""

from dplastar.engine.codes import DECIMALS, SMALLEST_ROUNDED, TAG_BITS, TAG_MASK, Symbol, Tag
from dplastar.engine.machine import Machine
from dplastar.native.compiling import entry, routine
from dplastar.native.containers import ITEMS, LENGTH_BITS, LENGTH_MASK, Pool, intern
from dplastar.native.primitives import bits_of, float_of, multiply_add, push
from dplastar.native.structs import NONE

NIL = Symbol.NIL << TAG_BITS | Tag.ATOM
CONS = Symbol.CONS << LENGTH_BITS | 2
RANGE = Symbol.RANGE << LENGTH_BITS | 3
"""Stands for some integer: its least value, span and stride. Like a variable, it makes a term OPEN."""
_FLOAT = Symbol.FLOAT << LENGTH_BITS | 1
_SCALE = 10.0**DECIMALS
_LARGEST_ROUNDED = 8.0  # from here on, floats lie further apart than the last decimal place


@routine
def functor(terms: Pool, term: int) -> int:
    """NONE unless the term is an atom or a compound."""
    tag = term & TAG_MASK
    if tag == Tag.GROUND or tag == Tag.OPEN:
        return terms.cells[term >> TAG_BITS]
    return (term >> TAG_BITS) << LENGTH_BITS if tag == Tag.ATOM else NONE


@routine
def argument(terms: Pool, term: int, position: int) -> int:
    return terms.cells[(term >> TAG_BITS) + ITEMS + position]


@routine
def build(terms: Pool, header: int) -> int:
    """The term whose arguments lie on the pool's stack, which loses them."""
    arity = header & LENGTH_MASK
    if not arity:
        return (header >> LENGTH_BITS) << TAG_BITS | Tag.ATOM
    is_open = header == RANGE
    for index in range(terms.stack.size - arity, terms.stack.size):
        is_open |= terms.stack[index] & TAG_MASK >= Tag.OPEN
    return intern(terms, header) << TAG_BITS | (Tag.OPEN if is_open else Tag.GROUND)


@routine
def range_term(terms: Pool, low: int, span: int, stride: int) -> int:
    if not span:
        return low << TAG_BITS
    for number in (low, span, stride):
        push(terms.stack, number << TAG_BITS)
    return build(terms, RANGE)


@routine
def may_equal(terms: Pool, values: int, term: int) -> bool:
    """For a range, and a term that is no variable."""
    if term & TAG_MASK != Tag.INTEGER:
        return functor(terms, term) == RANGE
    excess = (term >> TAG_BITS) - (argument(terms, values, 0) >> TAG_BITS)
    span, stride = argument(terms, values, 1) >> TAG_BITS, argument(terms, values, 2) >> TAG_BITS
    return 0 <= excess <= span and excess % stride == 0


@routine
def rounded(number: float) -> float:
    """Equal to Python's `round(number, DECIMALS)` for the floats that are rounded at all."""
    if not SMALLEST_ROUNDED <= abs(number) < _LARGEST_ROUNDED:
        return number + 0.0  # which turns −0.0 into 0.0
    scaled = number * _SCALE
    whole = float(round(scaled))
    excess = (scaled - whole) + multiply_add(number, _SCALE, -scaled)
    if abs(excess) > 0.5 or (abs(excess) == 0.5 and int(whole) & 1):
        whole += 1.0 if excess > 0 else -1.0
    return whole / _SCALE


@routine
def float_term(terms: Pool, number: float) -> int:
    push(terms.stack, bits_of(rounded(number)))
    return intern(terms, _FLOAT) << TAG_BITS | Tag.FLOAT


@routine
def float_value(terms: Pool, term: int) -> float:
    return float_of(argument(terms, term, 0))


@entry
def build_terms(machine: Machine) -> None:
    """Replace the postfix codes in `integers` by the terms that they spell.

    A code tagged OPEN holds a functor, and one tagged FLOAT stands for the next of `reals`.
    """
    terms, codes, floats_used = machine.terms, machine.integers, 0
    terms.stack.size = 0
    for index in range(codes.size):
        term = codes[index]
        if term & TAG_MASK == Tag.OPEN:
            term = build(terms, term >> TAG_BITS)
        elif term & TAG_MASK == Tag.FLOAT:
            term = float_term(terms, machine.reals[floats_used])
            floats_used += 1
        push(terms.stack, term)
    codes.size = terms.stack.size
    for index in range(codes.size):
        codes[index] = terms.stack[index]
    terms.stack.size = 0
