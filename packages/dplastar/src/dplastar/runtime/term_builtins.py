"""The builtins on terms that Python answers. Each takes a goal's arguments and yields them as solved."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any

from combicore.errors import LimitError
from dplastar.engine.codes import EQUAL, GREATER, LESS, UNORDERED
from dplastar.errors import CallModeError, ParseError
from dplastar.loading.builtin_ops import COMPARISONS, TERM_ORDERS
from dplastar.loading.symbols import MAX_TERM_PARTS
from dplastar.runtime.evaluation import evaluate
from dplastar.syntax.parser import parse_term
from dplastar.syntax.printer import show
from dplastar.syntax.terms import (
    NIL,
    Signature,
    String,
    Term,
    Value,
    Var,
    arguments,
    compound,
    fold,
    make_list,
    signature,
    split_list,
    substitute,
    subterms,
    variables,
)

Solutions = Iterator[tuple[Value, ...]]
_NUMBERED = "$Var"


def proper_list(term: Value) -> list[Value]:
    items, tail = split_list(term)
    if tail != NIL:
        raise CallModeError("it needs a list of known length")
    return items


def _fresh(how_many: int) -> list[Value]:
    if how_many > MAX_TERM_PARTS // 10:
        raise LimitError(f"a term would have more than {MAX_TERM_PARTS // 10:,} new variables")
    return [Var(f"_#{number}") for number in range(how_many)]


def _rank(part: Value) -> tuple[Any, ...]:
    if isinstance(part, Var):
        return 0, len(part.name), part.name
    if isinstance(part, int | float):
        return 1, part, isinstance(part, int)
    if isinstance(part, String):
        return 2, part.text
    return 3, *signature(part)[::-1]


def standard_order(term: Value) -> list[tuple[Any, ...]]:
    """A sort key: variables, numbers, strings, atoms, then compounds by arity, name and arguments."""
    return [_rank(part) for part in subterms(term)]


def _comparison(outcomes: int, key: Callable[[Value], Any]) -> Callable[[Value, Value], Solutions]:
    def compare(left: Value, right: Value) -> Solutions:
        one, other = key(left), key(right)
        if outcomes & (
            LESS if one < other else GREATER if one > other else EQUAL if one == other else UNORDERED
        ):
            yield left, right

    return compare


def _is(_: Value, expression: Value) -> Solutions:
    yield expression if isinstance(expression, String) else evaluate(expression), expression


def _between(low: Value, high: Value, value: Value) -> Solutions:
    if not isinstance(low, int) or not isinstance(high, int) or not isinstance(value, int | Var):
        raise CallModeError("it needs integers")
    if isinstance(value, Var):
        _fresh(high - low)
        yield from ((low, high, number) for number in range(low, high + 1))
    elif low <= value <= high:
        yield low, high, value


def _length(partial: Value, length: Value) -> Solutions:
    items, tail = split_list(partial)
    if not isinstance(tail, Var) or not isinstance(length, int):
        raise CallModeError("it needs a list of known length, or an open list and an integer")
    if length >= len(items):
        yield make_list(items + _fresh(length - len(items))), length


def _sort(items: Value, _: Value) -> Solutions:
    yield items, make_list(sorted(_distinct_items(items), key=standard_order))


def _distinct_items(items: Value) -> Iterable[Value]:
    return {(type(item), item): item for item in proper_list(items)}.values()


def _distinct(items: Value, _: Value) -> Solutions:
    yield items, make_list(_distinct_items(items))


def _groups(pairs: Value, _: Value) -> Solutions:
    groups: dict[tuple[type, Value], list[Value]] = {}
    for pair in proper_list(pairs):
        if len(arguments(pair)) != 2:
            raise CallModeError("it needs pairs of a group and a value")
        group, value = arguments(pair)
        groups.setdefault((type(group), group), []).append(value)
    yield pairs, make_list(Term("-", group, make_list(values)) for (_, group), values in groups.items())


def _name_of(term: Value) -> Value:
    return term.name if isinstance(term, Term) else term


def _built(name: Value, args: list[Value]) -> Value:
    if isinstance(name, Var | Term) or (args and not isinstance(name, str)):
        raise CallModeError("it needs a term, or an atom to name one")
    return compound(name, args) if isinstance(name, str) else name


def _univ(term: Value, parts: Value) -> Solutions:
    if isinstance(term, Var):
        name, *args = proper_list(parts) or [term]
        term = _built(name, args)
    yield term, make_list([_name_of(term), *arguments(term)])


def _functor(term: Value, name: Value, arity: Value) -> Solutions:
    if isinstance(term, Var):
        if not isinstance(arity, int) or arity < 0:
            raise CallModeError("it needs a term, or a name and an arity")
        term = _built(name, _fresh(arity))
    yield term, _name_of(term), len(arguments(term))


def _arg(position: Value, term: Value, _: Value) -> Solutions:
    if not isinstance(position, int) or isinstance(term, Var):
        raise CallModeError("it needs an integer and a term")
    if 1 <= position <= len(arguments(term)):
        yield position, term, arguments(term)[position - 1]


def _atom_number(atom: Value, number: Value) -> Solutions:
    if isinstance(atom, Var) and isinstance(number, int | float):
        yield show(number), number
        return
    if not isinstance(atom, str):
        raise CallModeError("it needs an atom or a number")
    try:
        number = parse_term(atom)
    except ParseError:
        return
    if isinstance(number, int | float):
        yield atom, number


def _prefixed(prefix: Value, name: Value, _: Value) -> Solutions:
    yield prefix, name, f"{prefix}{name}"


def _numbervars(term: Value, *rest: Value) -> Solutions:
    start = rest[0] if len(rest) == 2 else 0
    if not isinstance(start, int):
        raise CallModeError("it needs an integer to start from")
    names: dict[Any, Value] = {var: Term(_NUMBERED, n) for var, n in zip(variables(term), count(start))}
    yield term, *rest[:-1], substitute(term, names)


def _varnumbers(term: Value, _: Value) -> Solutions:
    def restore(part: Value, args: list[Value]) -> Value:
        if signature(part) == (_NUMBERED, 1):
            return Var(f"_#{show(args[0])}")
        return Term(signature(part)[0], *args) if args else part

    yield term, fold(term, restore)


def _subsumes(general: Value, specific: Value) -> Solutions:
    matched: dict[Var, Value] = {variable: variable for variable in variables(specific)}
    waiting = [(general, specific)]
    while waiting:
        pattern, term = waiting.pop()
        if isinstance(pattern, Term) and signature(pattern) == signature(term):
            waiting += zip(pattern.args, arguments(term), strict=True)
            continue
        required = matched.setdefault(pattern, term) if isinstance(pattern, Var) else pattern
        if type(required) is not type(term) or required != term:
            return
    yield general, specific


def _bad_mode(call: Value) -> Solutions:
    raise CallModeError(f"{show(call)} needs all arguments but one to be integers")


DECLINED: dict[Signature, Callable[..., Solutions]] = {
    ("is", 2): _is,
    ("between", 3): _between,
    ("length", 2): _length,
    **{(name, 2): _comparison(outcomes, evaluate) for name, outcomes in COMPARISONS.items()},
    **{(name, 2): _comparison(outcomes, standard_order) for name, outcomes in TERM_ORDERS.items()},
}
"""The rare cases of compiled builtins."""
TERM_BUILTINS: dict[Signature, Callable[..., Solutions]] = {
    ("sort", 2): _sort,
    ("=..", 2): _univ,
    ("functor", 3): _functor,
    ("arg", 3): _arg,
    ("atom_number", 2): _atom_number,
    ("numbervars", 2): _numbervars,
    ("numbervars", 3): _numbervars,
    ("varnumbers", 2): _varnumbers,
    ("subsumes_term", 2): _subsumes,
    ("subsumes_chk", 2): _subsumes,
    ("$distinct", 2): _distinct,
    ("$groups", 2): _groups,
    ("$prefixed", 3): _prefixed,
    ("$bad_mode", 1): _bad_mode,
}
