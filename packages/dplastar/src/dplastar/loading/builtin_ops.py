"""The builtins that the machine runs as steps of their own: their op, and its detail."""

from dplastar.engine.codes import EQUAL, GREATER, LESS, UNORDERED, Op, Tag
from dplastar.syntax.terms import Signature

MAX_CALL_ARITY = 9


def _tags(*tags: Tag) -> tuple[Op, int]:
    return Op.HAS_TAG, sum(1 << tag for tag in tags)


_INTEGERS = Tag.INTEGER, Tag.BIG_INTEGER
_NUMBERS = *_INTEGERS, Tag.FLOAT
_COMPOUNDS = Tag.GROUND, Tag.OPEN
_ORDERS = {"<": LESS, "=<": LESS | EQUAL, ">": GREATER, ">=": GREATER | EQUAL}
COMPARISONS = {**_ORDERS, "=:=": EQUAL, "=\\=": LESS | GREATER | UNORDERED}
TERM_ORDERS = {f"@{name}": outcomes for name, outcomes in _ORDERS.items()}

BUILTIN_OPS: dict[Signature, tuple[Op, int]] = {
    ("fail", 0): (Op.FAIL, 0),
    ("false", 0): (Op.FAIL, 0),
    ("=", 2): (Op.UNIFY, 0),
    ("\\=", 2): (Op.DIFFER, 0),
    ("==", 2): (Op.SAME, 1),
    ("\\==", 2): (Op.SAME, 0),
    ("is", 2): (Op.IS, 0),
    **{(name, 2): (Op.COMPARE, outcomes) for name, outcomes in COMPARISONS.items()},
    **{(name, 2): (Op.ORDER, outcomes) for name, outcomes in TERM_ORDERS.items()},
    **{(name, arity + 1): (Op.APPLY, 0) for name in ("call", "call_nc") for arity in range(MAX_CALL_ARITY)},
    ("var", 1): _tags(Tag.VARIABLE),
    ("nonvar", 1): _tags(*_NUMBERS, *_COMPOUNDS, Tag.ATOM, Tag.STRING),
    ("atom", 1): _tags(Tag.ATOM),
    ("atomic", 1): _tags(*_NUMBERS, Tag.ATOM),
    ("number", 1): _tags(*_NUMBERS),
    ("integer", 1): _tags(*_INTEGERS),
    ("float", 1): _tags(Tag.FLOAT),
    ("compound", 1): _tags(*_COMPOUNDS),
    ("callable", 1): _tags(*_COMPOUNDS, Tag.ATOM),
    ("primitive", 1): _tags(*_NUMBERS, Tag.ATOM, Tag.STRING),
    ("simple", 1): _tags(*_NUMBERS, Tag.ATOM, Tag.STRING, Tag.VARIABLE),
    ("rational", 1): _tags(),
    ("dbreference", 1): _tags(),
    ("db_reference", 1): _tags(),
    ("ground", 1): (Op.IS_GROUND, 0),
    ("length", 2): (Op.LENGTH, 0),
    ("between", 3): (Op.BETWEEN, 0),
}
INTERNAL_OPS: dict[Signature, tuple[Op, int]] = {
    ("$suffix", 2): (Op.SUFFIX, 0),
    ("$copy", 2): (Op.COPY, 0),
    ("$answers", 1): (Op.LIST_ANSWERS, 0),
    ("$holds", 1): (Op.HOLDS, 0),
    ("$fails", 1): (Op.HOLDS, 1),
}
"""For our own clauses alone: they trust their arguments."""
COMPLETIONS = {("$complete", 1): 0, ("$complete_bag", 1): 1}
