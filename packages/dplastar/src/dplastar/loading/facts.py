"""Facts that come from Python as terms, so that their names never pass through the parser."""

from collections.abc import Iterable
from numbers import Real
from pathlib import Path

from combicore.errors import InputError
from dplastar.loading.reader import Statement
from dplastar.loading.symbols import plain
from dplastar.syntax.terms import String, Term, Value, Var, compound, fold
from dplastar.syntax.tokens import Source

Fact = Term | tuple[float | Term, Term]
_SOURCE = Source("", Path("<facts>"))
_CONSTANTS = frozenset((str, int, float, String, Var))


def fact_clause(fact: Fact) -> Value:
    match fact:
        case Term(name=name) if name.isidentifier():
            return _with_plain_arguments(fact)
        case (Term() as weight, Term() as head):
            return Term("::", weight, fact_clause(head))
        case (probability, Term() as head) if isinstance(probability, Real) and 0 <= float(probability) <= 1:
            return Term("::", float(probability), fact_clause(head))
    cause = "a fact must be a Term with a plain name, or a pair of a probability from 0 to 1 and such a Term"
    raise InputError(f"{cause}, not {fact!r:.200}")


def _with_plain_arguments(term: Term) -> Value:
    if term.args and _CONSTANTS.issuperset(map(type, term.args)):
        return term
    return compound(term.name, [fold(argument, _plain_part) for argument in term.args])


def _plain_part(part: Value, args: list[Value]) -> Value:
    if type(part) is Term:
        return Term(part.name, *args)
    return part if type(part) in _CONSTANTS else fold(plain(part), _plain_part)


def fact_statements(clauses: Iterable[Value]) -> list[Statement]:
    return [Statement(clause, _SOURCE, 0) for clause in clauses]
