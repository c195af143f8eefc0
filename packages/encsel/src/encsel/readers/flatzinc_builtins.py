"""FlatZinc's Boolean and integer builtins, each as its argument types and its meaning in the model."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from combicore.csp.constraints import (
    Clause,
    Constraint,
    Function,
    Linear,
    Member,
    Operator,
    Reified,
    Relation,
)
from combicore.csp.domain import BOOLEAN, Domain
from combicore.csp.model import Model
from combicore.errors import InputError
from encsel.readers.flatzinc_values import Scope

_INT, _INTS = Scope.integer, Scope.integers
_VAR, _VARS = Scope.variable, Scope.variables
_BOOL, _BOOLS = Scope.boolean, Scope.booleans
_SET = Scope.integer_set

_COMPARISONS = {"eq": "==", "ne": "!=", "le": "<=", "lt": "<"}
_BINARY_OPERATORS = {
    "times": Operator.TIMES,
    "div": Operator.DIVIDE,
    "mod": Operator.MODULO,
    "pow": Operator.POWER,
    "pow_fixed": Operator.POWER,
    "max": Operator.MAXIMUM,
    "min": Operator.MINIMUM,
}


class Builtin(NamedTuple):
    types: tuple[Callable[[Scope, str], Any], ...]
    build: Callable[..., Constraint]
    """Takes the model, to which it may add, and then the arguments."""


def _compare(comparison: str, model: Model, left: int, right: int) -> Linear:
    return Linear.comparing((1, -1), (left, right), comparison, 0)


def _linear(
    comparison: str, model: Model, weights: Sequence[int], terms: Sequence[int], bound: int
) -> Linear:
    if len(weights) != len(terms):
        raise InputError(f"there are {len(weights)} coefficients for {len(terms)} variables")
    return Linear.comparing(weights, terms, comparison, bound)


def _sum_equals(model: Model, weights: Sequence[int], terms: Sequence[int], total: int) -> Linear:
    left = _linear("==", model, weights, terms, 0)
    return Linear([*left.coefficients, -1], [*left.variables, total], Relation.EQUAL, 0)


def _clause(model: Model, positive: Sequence[int], negative: Sequence[int] = ()) -> Clause:
    return Clause([*positive, *(~variable for variable in negative)])


def _conjunction(model: Model, variables: Sequence[int], truth: int) -> Reified:
    return Reified(~truth, _clause(model, (), variables))


def _odd_count(model: Model, variables: Sequence[int]) -> Linear:
    pairs = model.declare(Domain(0, len(variables) // 2))
    return Linear([*[1] * len(variables), -2], [*variables, pairs], Relation.EQUAL, 1)


def _function(operator: Operator, model: Model, *variables: int) -> Function:
    return Function(operator, variables[:-1], variables[-1])


def _extreme(operator: Operator, model: Model, result: int, variables: Sequence[int]) -> Constraint:
    return Function(operator, variables, result) if variables else Clause(())


def _element(model: Model, index: int, entries: Sequence[int], result: int) -> Constraint:
    if not entries:
        return Clause(())
    # FlatZinc counts from 1, so position 0 gets a filler and is ruled out.
    model.constraints.append(Member(index, Domain(1, len(entries))))
    return Function(Operator.ELEMENT, (index, entries[0], *entries), result)


def _reified(builtin: Builtin) -> Builtin:
    def build(model: Model, *arguments: Any) -> Reified:
        condition: Any = builtin.build(model, *arguments[:-1])
        return Reified(arguments[-1], condition)

    return Builtin((*builtin.types, _BOOL), build)


def _implied(builtin: Builtin) -> Builtin:
    """The half of a reified builtin in which its last argument, if true, makes it hold."""

    def build(model: Model, *arguments: Any) -> Clause:
        truth = model.declare(BOOLEAN)
        model.constraints.append(builtin.build(model, *arguments[:-1], truth))
        return Clause((~arguments[-1], truth))

    return Builtin(builtin.types, build)


_REIFIABLE = {
    **{f"int_{name}": Builtin((_VAR, _VAR), partial(_compare, c)) for name, c in _COMPARISONS.items()},
    **{f"bool_{name}": Builtin((_BOOL, _BOOL), partial(_compare, c)) for name, c in _COMPARISONS.items()},
    **{
        f"int_lin_{name}": Builtin((_INTS, _VARS, _INT), partial(_linear, c))
        for name, c in _COMPARISONS.items()
    },
    "bool_clause": Builtin((_BOOLS, _BOOLS), _clause),
    "set_in": Builtin((_VAR, _SET), lambda model, variable, allowed: Member(variable, allowed)),
}
_DIFFERENT_BOOLEANS = _REIFIABLE["bool_ne"]
_GATES = {
    "bool_xor": _reified(_DIFFERENT_BOOLEANS),
    "bool_and": Builtin((_BOOL,) * 3, lambda model, a, b, truth: _conjunction(model, (a, b), truth)),
    "bool_or": _reified(Builtin((_BOOL, _BOOL), lambda model, a, b: Clause((a, b)))),
    "array_bool_and": Builtin((_BOOLS, _BOOL), _conjunction),
    "array_bool_or": _reified(Builtin((_BOOLS,), _clause)),
}

_DEFINITIONS = [
    *_REIFIABLE.items(),
    *((f"{name}_reif", _reified(builtin)) for name, builtin in _REIFIABLE.items()),
    *((f"{name}_imp", _implied(_reified(builtin))) for name, builtin in _REIFIABLE.items()),
    *_GATES.items(),
    *((f"{name}_imp", _implied(builtin)) for name, builtin in _GATES.items()),
    *((f"int_{name}", Builtin((_VAR,) * 3, partial(_function, o))) for name, o in _BINARY_OPERATORS.items()),
    ("int_abs", Builtin((_VAR, _VAR), partial(_function, Operator.ABSOLUTE))),
    ("int_plus", Builtin((_VAR,) * 3, lambda model, a, b, total: _sum_equals(model, (1, 1), (a, b), total))),
    ("bool2int", Builtin((_BOOL, _VAR), partial(_compare, "=="))),
    ("bool_not", _DIFFERENT_BOOLEANS),
    ("bool_xor", _DIFFERENT_BOOLEANS),
    ("bool_lin_eq", Builtin((_INTS, _BOOLS, _VAR), _sum_equals)),
    ("bool_lin_le", Builtin((_INTS, _BOOLS, _INT), partial(_linear, "<="))),
    ("array_bool_and", Builtin((_BOOLS,), lambda model, each: _conjunction(model, each, model.constant(1)))),
    ("array_bool_or", Builtin((_BOOLS,), _clause)),
    ("array_bool_xor", Builtin((_BOOLS,), _odd_count)),
    ("array_int_maximum", Builtin((_VAR, _VARS), partial(_extreme, Operator.MAXIMUM))),
    ("array_int_minimum", Builtin((_VAR, _VARS), partial(_extreme, Operator.MINIMUM))),
    ("array_int_element", Builtin((_VAR, _VARS, _VAR), _element)),
    ("array_var_int_element", Builtin((_VAR, _VARS, _VAR), _element)),
    ("array_var_int_element_nonshifted", Builtin((_VAR, _VARS, _VAR), _element)),
    ("array_var_bool_element_nonshifted", Builtin((_VAR, _BOOLS, _BOOL), _element)),
    ("array_bool_element", Builtin((_VAR, _BOOLS, _BOOL), _element)),
    ("array_var_bool_element", Builtin((_VAR, _BOOLS, _BOOL), _element)),
]

BUILTINS = {(name, len(builtin.types)): builtin for name, builtin in _DEFINITIONS}
"""By name and number of arguments."""
