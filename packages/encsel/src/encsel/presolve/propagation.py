"""Propagate bounds, merge equal variables, and drop what is settled.

Each rule takes a constraint and returns a simpler one that is equivalent under the domains, or None if it
now always holds. Afterwards no constraint holds a merged variable, or one variable twice in a sum.
"""

from collections.abc import Callable
from typing import Any

from combicore.csp.constraints import (
    Clause,
    Condition,
    Constraint,
    Function,
    Linear,
    Member,
    Reified,
    Relation,
    variable_of,
)
from combicore.deadline import Deadline
from encsel.presolve.function_rules import simplify_function
from encsel.presolve.linear_rules import enforce_linear, reduce_linear
from encsel.presolve.problem import Infeasible, Problem
from encsel.presolve.store import Store


def propagate(problem: Problem, deadline: Deadline) -> None:
    store = Store(problem, deadline)
    constraints: list[Constraint | None] = list(problem.constraints)
    while store.due:
        deadline.check()
        position = store.due.popleft()
        store.is_due[position] = False
        constraints[position] = _simplify(store, constraints[position])
        if constraints[position] is None:
            store.is_due[position] = True  # so that it is never queued again
    problem.constraints = [constraint for constraint in constraints if constraint is not None]
    problem.kept = set(map(store.find, problem.kept))
    costs, problem.costs = problem.costs, {}
    for variable, cost in costs.items():
        variable = store.find(variable)
        problem.costs[variable] = problem.costs.get(variable, 0) + cost


def _simplify(store: Store, constraint: Constraint | None) -> Constraint | None:
    """Apply rules for as long as they turn the constraint into one of another kind."""
    kind = None
    while constraint is not None and type(constraint) is not kind:
        kind = type(constraint)
        constraint = _RULES[kind](store, constraint)
    return constraint


def _simplify_condition(store: Store, condition: Condition) -> Condition | None:
    reduced = _REDUCERS[type(condition)](store, condition)
    match reduced:
        case False:
            raise Infeasible
        case Linear():
            return enforce_linear(store, reduced)
        case Clause([literal]):
            store.assign(literal)
        case Clause():
            return reduced
        case Member(variable, allowed):
            store.restrict(variable, allowed)
    return None


def _simplify_reified(store: Store, reified: Reified) -> Constraint | None:
    literal = store.find_literal(reified.literal)
    condition = _REDUCERS[type(reified.condition)](store, reified.condition)
    if isinstance(condition, bool):
        store.assign(literal, condition)
        return None
    match store.truth(literal), condition:
        case True, _:
            return condition
        case False, Linear():
            return condition.negated()
        case False, Clause(literals):
            for member in literals:
                store.assign(member, False)
            return None
        case None, Clause([other]) if (literal >= 0) == (other >= 0):
            return Linear((1, -1), (variable_of(literal), variable_of(other)), Relation.EQUAL, 0)
    return Reified(literal, condition)


def _reduce_clause(store: Store, clause: Clause) -> Clause | bool:
    undecided: dict[int, None] = {}
    for literal in map(store.find_literal, clause.literals):
        truth = store.truth(literal)
        if truth or ~literal in undecided:
            return True
        if truth is None:
            undecided[literal] = None
    return Clause(list(undecided)) if undecided else False


def _reduce_member(store: Store, member: Member) -> Member | bool:
    variable = store.find(member.variable)
    allowed = store.domains[variable] & member.allowed
    return Member(variable, allowed) if 0 < allowed.size < store.domains[variable].size else allowed.size > 0


_REDUCERS: dict[type, Callable[[Store, Any], Condition | bool]] = {
    Linear: reduce_linear,
    Clause: _reduce_clause,
    Member: _reduce_member,
}
_RULES: dict[type, Callable[[Store, Any], Constraint | None]] = {
    **dict.fromkeys(_REDUCERS, _simplify_condition),
    Reified: _simplify_reified,
    Function: simplify_function,
}
