"""The builtins that look at the program or the outside world, and Python functions as predicates."""

import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from combicore.errors import InputError, LimitError, UnsupportedError
from dplastar.errors import CallModeError, IndirectCallCycleError, UserError
from dplastar.inference.exact import Conditionals, evidence_literals, instances, signed
from dplastar.loading.builtin_ops import MAX_CALL_ARITY
from dplastar.loading.rules import Rule
from dplastar.runtime.session import Builtin, Session
from dplastar.runtime.term_builtins import (
    DECLINED,
    TERM_BUILTINS,
    Solutions,
    proper_list,
    standard_order,
)
from dplastar.syntax.terms import (
    NIL,
    Signature,
    Value,
    Var,
    arguments,
    join,
    make_list,
    parse_signature,
    signature,
    split_list,
    substitute,
    variables,
)

MAX_SUBQUERY_NESTING = 50
MAX_LIST_NESTING = 200
_ARITIES = range(1, MAX_CALL_ARITY + 1)
_REFUSED = {
    ("create_scope", 2),
    ("find_scope", 2),
    ("set_state", 1),
    ("check_state", 1),
    ("reset_state", 0),
    ("print_state", 0),
    ("consult", 1),
    ("use_module", 1),
    ("use_module", 2),
    ("unknown", 1),
    *(("subquery_in_scope", arity) for arity in (3, 4, 6)),
    *(("call_in_scope", arity + 1) for arity in _ARITIES),
}


def _heads_like(session: Session, goal: Value) -> Iterator[tuple[Rule, int]]:
    for rule in session.image.own_rules:
        for position, head in enumerate(rule.heads):
            if isinstance(goal, Var) or signature(head) == signature(goal):
                yield rule, position


def _clause(session: Session, head: Value, *rest: Value) -> Solutions:
    for rule, position in _heads_like(session, head):
        probability = rule.probabilities[position] if rule.probabilities else 1.0
        yield (rule.heads[position], join(rule.goals or ["true"], ","), probability)[: 1 + len(rest)]


def _indexes(session: Session, goal: Value, _: Value) -> Solutions:
    """The first arguments of a predicate's clauses, in order."""
    first = {arguments(rule.heads[position])[0] for rule, position in _heads_like(session, goal)}
    yield goal, make_list(sorted(first, key=standard_order))


def _defined(session: Session, closure: Value, extra: Value) -> Solutions:
    name, arity = signature(closure)
    if arity < 0 or (name, arity + len(proper_list(extra))) in session.image.defined:
        yield closure, extra


def _subquery(session: Session, goal: Value, _: Value, *options: Value) -> Solutions:
    if isinstance(goal, Var):
        raise CallModeError("subquery needs a goal")
    if session.nesting >= MAX_SUBQUERY_NESTING:
        raise IndirectCallCycleError(f"subqueries nest more than {MAX_SUBQUERY_NESTING} deep")
    # The caller's machine is in the middle of filling tables, so it cannot complete the goal's.
    inner = session.inner = session.inner or Session(
        session.image, session.builtins, session.limits, session.nesting + 1
    )
    evidence = evidence_literals(inner, map(signed, proper_list(options[0] if options else NIL)))
    found = instances(inner, signed(goal))
    known = Conditionals(inner, evidence, [literal for _, literal in found]).count(
        session.limits.compile_steps
    )
    for answer, literal in found:
        own: dict[Any, Value] = {var: Var(f"_#{var.name}") for var in variables(answer.goal)}
        yield substitute(answer.term(), own), known[literal], *options


def _text(session: Session, args: tuple[Value, ...], separator: str = " ") -> str:
    return separator.join(arg if isinstance(arg, str) else session.show(arg) for arg in args)


def _write(end: str, session: Session, *args: Value) -> Solutions:
    print(_text(session, args), end=end)
    yield args


def _debugprint(session: Session, *args: Value) -> Solutions:
    print(_text(session, args), file=sys.stderr)
    yield args


def _error(session: Session, *args: Value) -> Solutions:
    raise UserError(_text(session, args, ""))


def _refuse(name: str, session: Session, *args: Value) -> Solutions:
    where = " except as a directive" if name in ("consult", "use_module", "unknown") else ""
    raise UnsupportedError(f"{name}/{len(args)} is not supported{where}")


def _without_session(function: Callable[..., Solutions]) -> Builtin:
    return lambda session, *args: function(*args)


BUILTINS: dict[Signature, Builtin] = {
    **{key: _without_session(function) for key, function in (DECLINED | TERM_BUILTINS).items()},
    **{key: partial(_refuse, key[0]) for key in _REFUSED},
    **{("subquery", arity): _subquery for arity in (2, 3, 5)},
    **{("write", arity): partial(_write, "") for arity in _ARITIES},
    **{(name, arity): partial(_write, "\n") for name in ("writeln", "writenl") for arity in _ARITIES},
    **{("debugprint", arity): _debugprint for arity in _ARITIES},
    **{("error", arity): _error for arity in _ARITIES},
    **dict.fromkeys([("nocache", 2), ("module", 2), ("trace", 0), ("notrace", 0)], lambda _, *args: [args]),
    ("nl", 0): partial(_write, "\n"),
    ("seq", 1): lambda session, _: [(next(session.sequence),)],
    ("cmd_args", 1): lambda session, _: [(NIL,)],
    ("clause", 2): _clause,
    ("clause", 3): _clause,
    ("$indexes", 2): _indexes,
    ("$defined", 2): _defined,
}


def python_value(term: Value, depth: int = 0) -> Any:
    if depth > MAX_LIST_NESTING:
        raise LimitError(f"a list for Python may nest at most {MAX_LIST_NESTING} deep")
    items, tail = split_list(term)
    return [python_value(item, depth + 1) for item in items] if tail == NIL else term


def _call_python(function: Callable[..., Any], parameters: int, session: Session, *args: Value) -> Solutions:
    inputs = args[:parameters]
    if variables(*inputs):
        raise CallModeError("a Python predicate needs its inputs bound")
    result, outputs = function(*map(python_value, inputs)), len(args) - len(inputs)
    if not outputs:
        yield from [inputs] if result else []
        return
    for solution in result if isinstance(result, Iterator) else [] if result is None else [result]:
        values = (solution,) if outputs == 1 else tuple(solution)
        if len(values) != outputs:
            raise InputError(f"the function returned {len(values)} values, not {outputs}")
        yield *inputs, *values


def function_arity(function: Callable[..., Any]) -> int:
    parameters = inspect.signature(function).parameters.values()
    return sum(parameter.default is parameter.empty for parameter in parameters)


def with_predicates(predicates: Mapping[str, Callable[..., Any]]) -> dict[Signature, Builtin]:
    """The builtins, and functions under keys such as "double/2"."""
    builtins = dict(BUILTINS)
    for key, function in predicates.items():
        name, arity = parse_signature(key)
        if not name or arity < 0 or (inputs := function_arity(function)) > arity:
            raise InputError(
                f"{key!r} must be name/arity, with an arity that covers the function's parameters"
            )
        builtins[name, arity] = partial(_call_python, function, inputs)
    return builtins
