"""The table of atoms, strings and big integers, and the passage of terms into the machine and back."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from struct import pack, unpack
from typing import Any

from combicore.errors import InputError, LimitError
from dplastar.engine.codes import MAX_SMALL_INTEGER, RESERVED, TAG_BITS, TAG_MASK, Tag
from dplastar.native.containers import ITEMS, LENGTH_BITS, LENGTH_MASK
from dplastar.syntax.terms import String, Term, Value, Var, make_list

MAX_TERM_PARTS = 20_000_000
_FEW_PARTS = 10_000
# Plain integers, which these loops handle several times faster than members of an enum.
_INTEGER, _BIG_INTEGER, _FLOAT, _STRING, _ATOM, _GROUND, _OPEN, _VARIABLE = map(int, Tag)


@dataclass
class Codes:
    """Terms in the postfix form that `build_terms` reads."""

    integers: list[int] = field(default_factory=list)
    reals: list[float] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Placed:
    """Stands for a ground term that is already in the machine."""

    term: int


def functor_code(symbol: int, arity: int) -> int:
    return (symbol << LENGTH_BITS | arity) << TAG_BITS | _OPEN


class Symbols(dict[Any, int]):
    """Numbers a symbol when it is first looked up."""

    def __init__(self, known: Iterable[Any] = RESERVED) -> None:
        self.listed = list(known)
        super().__init__(zip(self.listed, range(len(self.listed)), strict=True))

    def __missing__(self, symbol: Any) -> int:
        number = self[symbol] = len(self.listed)
        self.listed.append(symbol)
        return number

    def truncate(self, count: int) -> None:
        """Forget all but the first symbols."""
        while len(self) > count:
            self.popitem()
        del self.listed[count:]

    def functor(self, name: str, arity: int) -> int:
        return self[name] << LENGTH_BITS | arity

    def encode_flat(self, term: Term) -> list[int] | None:
        """The codes of a term, if its arguments are all atoms or small integers."""
        codes = []
        for arg in term.args:
            if type(arg) is str:
                codes.append(self[arg] << TAG_BITS | _ATOM)
            elif type(arg) is int and -MAX_SMALL_INTEGER <= arg <= MAX_SMALL_INTEGER:
                codes.append(arg << TAG_BITS)
            else:
                return None
        codes.append(functor_code(self[term.name], len(codes)))
        return codes

    def encode(self, terms: Iterable[Value | Placed], codes: Codes, slots: dict[Var, int]) -> None:
        """Append terms to `codes`, adding their variables to `slots`."""
        waiting: list[Any] = list(terms)
        integers: list[int] = []
        reals: list[float] = []
        while waiting:  # from right to left, which gives the postfix form in reverse
            term = waiting.pop()
            kind = type(term)
            if kind is Term:
                integers.append(functor_code(self[term.name], len(term.args)))
                waiting += term.args
            elif kind is str:
                integers.append(self[term] << TAG_BITS | _ATOM)
            elif kind is int:
                small = -MAX_SMALL_INTEGER <= term <= MAX_SMALL_INTEGER
                integers.append(term << TAG_BITS if small else self[term] << TAG_BITS | _BIG_INTEGER)
            elif kind is Var:
                integers.append(slots.setdefault(term, len(slots)) << TAG_BITS | _VARIABLE)
            elif kind is float:
                integers.append(_FLOAT)
                reals.append(term)
            elif kind is String:
                integers.append(self[term] << TAG_BITS | _STRING)
            elif kind is Placed:
                integers.append(term.term)
            else:
                waiting.append(plain(term))
        codes.integers += integers[::-1]
        codes.reals += reals[::-1]

    def decode(self, cells: Any, term: int, first_variable: int = 0) -> tuple[Value, int]:
        """The term and its number of parts. Variable i is named X<first_variable + i>."""
        done: list[Value] = []
        waiting: list[Any] = [term]
        # Its parts lie before it among the cells, so a term that has more of them uses some many times.
        root, parts, unchecked_parts = term, 0, min(term >> TAG_BITS, MAX_TERM_PARTS) + _FEW_PARTS
        while waiting:
            term = waiting.pop()
            if type(term) is tuple:
                name, arity = term
                done[-arity:] = [Term(name, *done[-arity:])]
                continue
            tag, payload, parts = term & TAG_MASK, term >> TAG_BITS, parts + 1
            if tag == _INTEGER:
                done.append(payload)
            elif tag == _FLOAT:
                done.append(unpack("d", pack("q", cells[payload + ITEMS]))[0])
            elif tag == _VARIABLE:
                done.append(Var(f"X{first_variable + payload}"))
            elif tag < _GROUND:
                done.append(self.listed[payload])
            else:
                if parts > unchecked_parts:
                    unchecked_parts = _count_parts(cells, root)
                header = cells[payload]
                waiting.append((self.listed[header >> LENGTH_BITS], header & LENGTH_MASK))
                waiting += cells[payload + ITEMS : payload + ITEMS + (header & LENGTH_MASK)][::-1]
        return done[0], parts


def _count_parts(cells: Any, root: int) -> int:
    """Of a compound term as it would be written out, in time that is linear in its distinct parts."""
    counts: dict[int, int] = {}
    waiting = [root]
    while waiting:
        payload = waiting[-1] >> TAG_BITS
        args = cells[payload + ITEMS : payload + ITEMS + (cells[payload] & LENGTH_MASK)]
        if new := [arg for arg in args if arg & TAG_MASK in (_GROUND, _OPEN) and arg not in counts]:
            waiting += dict.fromkeys(new)
            continue
        parts = counts[waiting.pop()] = 1 + sum(counts.get(arg, 1) for arg in args)
        if parts > MAX_TERM_PARTS:
            raise LimitError(f"a term has more than {MAX_TERM_PARTS:,} parts")
    return counts[root]


def plain(value: Any) -> Value:
    """The term for a NumPy or torch number, a bool, or a Python list."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list | tuple):
        return make_list(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise InputError(f"a {type(value).__name__} cannot be part of a term")
