"""Terms as Python values. An atom is a `str`. Lists nest deeply, so nothing here recurses."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Any, TypeAlias, TypeVar

Result = TypeVar("Result")

CONS = "."
NIL = "[]"
NOT = "\\+"


@dataclass(frozen=True, slots=True)
class Var:
    """A logic variable. Within one clause or term, the same name means the same variable."""

    name: str


@dataclass(frozen=True, slots=True)
class String:
    """Text in double quotes."""

    text: str


class Term:
    """A compound term, such as `Term("edge", "a", 2)`. `make_list` builds lists."""

    __slots__ = ("_hash", "args", "name")
    _hash: int

    def __init__(self, name: str, *args: "Value") -> None:
        self.name = name
        self.args = args

    def __eq__(self, other: object) -> bool:
        waiting: list[tuple[Any, Any]] = [(self, other)]
        while waiting:
            left, right = waiting.pop()
            if left is right:
                continue
            if type(left) is not type(right):  # 1 and 1.0 are different terms
                return False
            if type(left) is Term and left.name == right.name and len(left.args) == len(right.args):
                waiting += zip(left.args, right.args, strict=True)
            elif type(left) is Term or left != right:
                return False
        return True

    def __hash__(self) -> int:
        if hasattr(self, "_hash"):
            return self._hash
        waiting = [self]
        while waiting:  # arguments first, so that hashing them does not recurse
            term = waiting[-1]
            unhashed = [arg for arg in term.args if type(arg) is Term and not hasattr(arg, "_hash")]
            if unhashed:
                waiting += unhashed
            elif not all(isinstance(arg, (Term, str, int, float, Var, String, Number)) for arg in term.args):
                raise TypeError("a term that holds a list or a tensor may change, so it has no hash")
            else:
                waiting.pop()._hash = hash((term.name, *[getattr(arg, "_hash", arg) for arg in term.args]))
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        # Flat, as pickle recurses; and without the hash, which differs between processes.
        parts = [(part.name, len(part.args)) if type(part) is Term else [part] for part in subterms(self)]
        return _unflattened, (parts,)

    def __repr__(self) -> str:
        from dplastar.syntax.printer import show

        return show(self)


def _unflattened(parts: list[Any]) -> Any:
    """From the name and arity of each compound, and each other part in a list, parents first."""
    done: list[Any] = []
    for part in reversed(parts):
        done.append(Term(part[0], *[done.pop() for _ in range(part[1])]) if type(part) is tuple else part[0])
    return done[0]


Value: TypeAlias = Term | Var | String | str | int | float
Signature: TypeAlias = tuple[str, int]


def signature(term: Value) -> Signature:
    """The name and arity of an atom or a compound. Other terms get an arity that no predicate has."""
    if type(term) is Term:
        return term.name, len(term.args)
    return (term, 0) if type(term) is str else ("", -1)


def parse_signature(text: str) -> Signature:
    """Of a text such as "path/2". Without a number at its end, the arity is −1."""
    name, _, arity = text.rpartition("/")
    return name, int(arity) if arity.isdecimal() else -1


def arguments(term: Value) -> tuple[Value, ...]:
    return term.args if type(term) is Term else ()


def compound(name: str, args: Sequence[Value]) -> Value:
    return Term(name, *args) if args else name


def subterms(term: Value) -> Iterator[Value]:
    """A term and all within it, from left to right."""
    waiting = [term]
    while waiting:
        part = waiting.pop()
        yield part
        if type(part) is Term:
            waiting += part.args[::-1]


def variables(*terms: Value) -> list[Var]:
    return list(dict.fromkeys(part for term in terms for part in subterms(term) if type(part) is Var))


def fold(term: Value, combine: Callable[[Any, list[Result]], Result]) -> Result:
    """Call `combine` on each subterm with the results for its arguments."""
    results: list[Result] = []
    for part in reversed(list(subterms(term))):
        results.append(combine(part, [results.pop() for _ in arguments(part)]))
    return results[0]


def substitute(term: Value, values: Mapping[Any, Value]) -> Value:
    """The term with some variables replaced."""
    return fold(term, lambda part, args: Term(part.name, *args) if args else values.get(part, part))


def make_list(items: Iterable[Value], tail: Value = NIL) -> Value:
    """The Prolog list of `items`."""
    for item in reversed(list(items)):
        tail = Term(CONS, item, tail)
    return tail


def split_list(term: Value) -> tuple[list[Value], Value]:
    """The items of a list and what follows them, which is `[]` for a proper list."""
    items = []
    while type(term) is Term and term.name == CONS and len(term.args) == 2:
        item, term = term.args
        items.append(item)
    return items, term


def operands(term: Value, operator: str) -> list[Value]:
    """The parts that a binary operator joins, however they are bracketed."""
    parts, waiting = [], [term]
    while waiting:
        part = waiting.pop()
        if signature(part) == (operator, 2):
            waiting += arguments(part)[::-1]
        else:
            parts.append(part)
    return parts


def join(parts: Sequence[Value], operator: str) -> Value:
    joined = parts[-1]
    for part in reversed(parts[:-1]):
        joined = Term(operator, part, joined)
    return joined
