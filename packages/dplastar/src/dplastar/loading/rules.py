"""Clauses in one normal form: heads, their probabilities if any, and a list of goals."""

from collections.abc import Mapping
from typing import NamedTuple

from combicore.errors import UnsupportedError
from dplastar.errors import GroundingError
from dplastar.loading.reader import Statement
from dplastar.syntax.parser import AGGREGATE
from dplastar.syntax.printer import show
from dplastar.syntax.terms import (
    NOT,
    Signature,
    Term,
    Value,
    Var,
    arguments,
    compound,
    join,
    operands,
    signature,
)

_CONTROL = {(NOT, 1): (0,), ("forall", 2): (0, 1), ("once", 1): (0,), ("call", 1): (0,)}
_CONTROL |= dict.fromkeys([("findall", 3), ("all", 3), ("all_or_none", 3)], (1,))
"""The arguments that are goals."""
_SPECIAL_HEADS = {":-", "<-", "::", ";", ":", NOT, "~", "-->"}


class Rule(NamedTuple):
    heads: tuple[Value, ...]
    probabilities: tuple[Value, ...]
    goals: tuple[Value, ...]
    statement: Statement


def rule_of(statement: Statement) -> Rule:
    term = statement.term
    if type(term) is Term and term.name == "::" and type(term.args[-1]) is Term and len(term.args) == 2:
        if term.args[1].name not in _SPECIAL_HEADS:  # type: ignore[union-attr]
            return Rule(term.args[1:], term.args[:1], (), statement)
    elif type(term) is Term and term.name not in _SPECIAL_HEADS:
        return Rule((term,), (), (), statement)
    goals: list[Value] = []
    if signature(term) in ((":-", 2), ("<-", 2)):
        term, body = arguments(term)
        goals = [goal for goal in operands(body, ",") if goal != "true"]
    parts = operands(term, ";") if not statement.source.is_library else [term]
    annotated = [arguments(part) for part in parts if signature(part) == ("::", 2)]
    if len(parts) > 1 and len(annotated) < len(parts):
        raise statement.error(GroundingError, "each head of a disjunction needs a probability")
    heads = tuple(head for _, head in annotated) or (term,)
    for head in heads:
        _check_head(head, statement)
    return _with_aggregate(Rule(heads, tuple(weight for weight, _ in annotated), tuple(goals), statement))


def _check_head(head: Value, statement: Statement) -> None:
    if signature(head) in (("~", 2), ("-->", 2)):
        raise statement.error(UnsupportedError, f"clauses with {signature(head)[0]} are not supported")
    if not isinstance(positive(head), str | Term) and not statement.source.is_library:
        raise statement.error(GroundingError, f"{show(head)} cannot be the head of a clause")


def positive(head: Value) -> Value:
    return head.args[0] if type(head) is Term and head.name == NOT else head


def _with_aggregate(rule: Rule) -> Rule:
    """Rewrite `head(Group..., summary<Value>) :- Body`, also within a scope."""
    *scopes, head = operands(rule.heads[0], ":")
    args = arguments(head)
    position = next((at for at in reversed(range(len(args))) if signature(args[at]) == (AGGREGATE, 2)), None)
    if position is None:
        return rule
    others = [*args[:position], *args[position + 1 :]]
    if len(rule.heads) > 1 or any(signature(other) == (AGGREGATE, 2) for other in others):
        raise rule.statement.error(UnsupportedError, "a clause can have only one aggregate and one head")
    result, group = Var("_#result"), join(others or ["none"], ",")
    head = Term(signature(head)[0], *args[:position], result, *args[position + 1 :])
    body = join(rule.goals or ["true"], ",")
    goal = Term("aggregate", *arguments(args[position]), group, body, Term(",", group, result))
    return rule._replace(heads=(join([*scopes, head], ":"),), goals=(goal,))


def defined_by(rules: list[Rule]) -> set[Signature]:
    return {signature(head) for rule in rules for head in rule.heads}


def renamed(rules: list[Rule], names: Mapping[Signature, str]) -> list[Rule]:
    """The rules with some predicates renamed, where they are defined and where they are called."""

    def rename(goal: Value) -> Value:
        key = signature(goal)
        if key in ((",", 2), (";", 2)):
            return join([rename(part) for part in operands(goal, key[0])], key[0])
        if key in _CONTROL:
            args = [rename(arg) if at in _CONTROL[key] else arg for at, arg in enumerate(arguments(goal))]
            return Term(names.get(key, key[0]), *args)
        return compound(names[key], arguments(goal)) if key in names else goal

    if not names:
        return rules
    return [
        rule._replace(heads=tuple(map(rename, rule.heads)), goals=tuple(map(rename, rule.goals)))
        for rule in rules
    ]
