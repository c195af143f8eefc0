"""A constraint problem: variables, constraints, an objective, and the check of a solution."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from combicore.csp.constraints import (
    Clause,
    Condition,
    Constraint,
    Function,
    Linear,
    Operator,
    Reified,
    Relation,
    Values,
    variable_of,
)
from combicore.csp.domain import BOOLEAN, Domain
from combicore.csp.expression import Expression, Operand, Variable, as_expression, as_integer
from combicore.csp.ranges import function_range, sum_range
from combicore.errors import InputError

_ARGUMENT_COUNTS = {
    **dict.fromkeys((Operator.TIMES, Operator.DIVIDE, Operator.MODULO, Operator.POWER), range(2, 3)),
    **dict.fromkeys((Operator.MAXIMUM, Operator.MINIMUM), range(1, sys.maxsize)),
    Operator.ABSOLUTE: range(1, 2),
    Operator.ELEMENT: range(2, sys.maxsize),
}

Statement = Condition | Variable | bool
"""Something that holds or not. A variable must be a Boolean."""


def _spread(items: Iterable[Any]) -> list[Any]:
    return [each for item in items for each in (item if _is_collection(item) else [item])]


def _is_collection(item: object) -> bool:
    return hasattr(item, "__iter__") and not isinstance(item, str)


class Objective(NamedTuple):
    terms: Mapping[int, int]
    """The coefficient of each variable."""
    constant: int = 0
    maximize: bool = False

    def evaluate(self, values: Values) -> int:
        return self.constant + sum(coefficient * values[index] for index, coefficient in self.terms.items())


class Output(NamedTuple):
    """What a name in a solution stands for: one variable, or an array of them."""

    variables: int | Sequence[int]
    is_boolean: bool = False
    index_sets: Sequence[Domain] = ()
    """The dimensions of an array, where its source gives them."""


class Model:
    """Built with the methods below. Readers and solvers work on its lists directly."""

    def __init__(self) -> None:
        self.domains: list[Domain] = []
        self.constraints: list[Constraint] = []
        self.objective: Objective | None = None
        self.outputs: dict[str, Output] = {}
        self._constants: dict[int, int] = {}

    def copy(self) -> "Model":
        """A model with the same variables and constraints, which can grow without changing this one."""
        twin = Model()
        twin.domains, twin.constraints = list(self.domains), list(self.constraints)
        twin.objective, twin.outputs = self.objective, dict(self.outputs)
        return twin

    def declare(self, domain: Domain) -> int:
        """The index of a new variable."""
        self.domains.append(domain)
        return len(self.domains) - 1

    def constant(self, value: int) -> int:
        """The index of a variable that can only be `value`."""
        if value not in self._constants:
            self._constants[value] = self.declare(Domain(value, value))
        return self._constants[value]

    def bool_var(self, name: str | None = None) -> Variable:
        return self._named(BOOLEAN, name, is_boolean=True)

    def int_var(self, low: int, high: int, name: str | None = None) -> Variable:
        """A variable from `low` to `high`, both included."""
        return self._named(Domain(as_integer(low), as_integer(high)), name)

    def int_var_in(self, values: Iterable[int], name: str | None = None) -> Variable:
        return self._named(Domain.of(map(as_integer, values)), name)

    def _named(self, domain: Domain, name: str | None, is_boolean: bool = False) -> Variable:
        if not domain.size:
            raise InputError("a variable needs at least one value")
        if name in self.outputs:
            raise InputError(f"there is already a variable named {name!r}")
        index = self.declare(domain)
        if name is not None:
            self.outputs[name] = Output(index, is_boolean)
        return Variable(index)

    def add(self, *constraints: Constraint | Statement | Iterable[Constraint | Statement]) -> None:
        """Add constraints, Boolean variables that must be 1, or collections of those."""
        self.constraints += [self._as_constraint(each) for each in _spread(constraints)]

    def add_any(self, *statements: Statement | Iterable[Statement]) -> None:
        """At least one of them must hold."""
        self.add(Clause([self._literal_of(each) for each in _spread(statements)]))

    def add_implication(self, premise: Statement, *conclusions: Statement | Iterable[Statement]) -> None:
        """If the premise holds, all the conclusions must."""
        unless = ~self._literal_of(premise)
        self.add([Clause([unless, self._literal_of(each)]) for each in _spread(conclusions)])

    def _as_constraint(self, statement: Any) -> Constraint:
        if isinstance(statement, Variable):
            statement = Clause([statement.index])
        elif isinstance(statement, bool | np.bool_):  # as a comparison of an empty sum gives
            statement = Linear([], [], Relation.EQUAL, int(not statement))
        self._validate(statement)
        return statement

    def _literal_of(self, statement: Any) -> int:
        if isinstance(statement, Variable):
            self.require_booleans([statement.index])
            return statement.index
        return self.reify(statement).index

    def _validate(self, constraint: object) -> None:
        if not isinstance(constraint, Constraint):
            raise InputError(f"expected a constraint such as x + y <= 3, not {constraint!r}")
        self._require_declared(constraint.variables)
        match constraint:
            case Clause():
                self.require_booleans(constraint.variables)
            case Reified(literal, condition):
                self.require_booleans([variable_of(literal)])
                self._validate(condition)
            case Linear(coefficients, variables) if len(coefficients) != len(variables):
                raise InputError(f"{len(coefficients)} coefficients for {len(variables)} variables")

    def _require_declared(self, variables: Iterable[int]) -> None:
        if not all(0 <= variable < len(self.domains) for variable in variables):
            raise InputError("a variable does not belong to this model")

    def require_booleans(self, variables: Sequence[int]) -> None:
        self._require_declared(variables)
        if any(self.domains[index].low < 0 or self.domains[index].high > 1 for index in variables):
            raise InputError("a literal must be a Boolean variable")

    def add_all_different(self, operands: Iterable[Operand]) -> None:
        variables = [Variable(self._index_of(operand)) for operand in operands]
        self.add(*(first != second for first, second in combinations(variables, 2)))

    def reify(self, statement: Statement) -> Variable:
        """A new Boolean that is 1 exactly when `statement` holds."""
        condition = self._as_constraint(statement)
        if not isinstance(condition, Condition):
            raise InputError(f"expected a comparison, a Clause or a Member, not {condition!r}")
        truth = self.bool_var()
        self.add(Reified(truth.index, condition))
        return truth

    def apply(self, operator: str, *operands: Operand) -> Variable:
        """A new variable for a function of `operands`. It rules out values where that is undefined."""
        if operator not in _ARGUMENT_COUNTS:
            raise InputError(f"there is no function {operator!r}; choose from {', '.join(Operator)}")
        if len(operands) not in _ARGUMENT_COUNTS[Operator(operator)]:
            raise InputError(f"{operator} does not take {len(operands)} arguments")
        arguments = [self._index_of(operand) for operand in operands]
        result = self.declare(function_range(Operator(operator), [self.domains[a] for a in arguments]))
        self.constraints.append(Function(Operator(operator), arguments, result))
        return Variable(result)

    def _index_of(self, operand: Operand) -> int:
        """A variable equal to `operand`."""
        terms, constant = self._flattened(operand)
        if not terms:
            return self.constant(constant)
        if isinstance(operand, Variable):
            return operand.index
        low, high = sum_range(zip(terms.values(), terms, strict=True), self.domains)
        total = self.int_var(low + constant, high + constant)
        self.add(total == operand)
        return total.index

    def _flattened(self, operand: Operand) -> tuple[dict[int, int], int]:
        terms, constant = as_expression(operand).flattened()
        self._require_declared(terms)
        return terms, constant

    def minimize(self, expression: Expression) -> None:
        self.objective = Objective(*self._flattened(expression))

    def maximize(self, expression: Expression) -> None:
        self.objective = Objective(*self._flattened(expression), maximize=True)

    def violations(self, values: Values) -> Iterator[str]:
        """Describe each domain and constraint that `values`, one for each variable, break."""
        if len(values) != len(self.domains):
            raise InputError(f"there are {len(values)} values for {len(self.domains)} variables")
        values = list(map(as_integer, values))  # NumPy's integers would overflow
        for index, (value, domain) in enumerate(zip(values, self.domains, strict=True)):
            if value not in domain:
                yield f"variable {index} is {value}, which is outside its domain"
        for index, constraint in enumerate(self.constraints):
            if not constraint.holds(values):
                yield f"constraint {index} does not hold: {constraint}"

    def is_solution(self, values: Values) -> bool:
        return next(self.violations(values), None) is None

    def named(self, values: Values) -> dict[str, int | list[int]]:
        """The value of each name in `outputs`. Booleans become True and False."""
        solution: dict[str, int | list[int]] = {}
        for name, (variables, is_boolean, _) in self.outputs.items():
            kind = bool if is_boolean else int
            if isinstance(variables, int):
                solution[name] = kind(values[variables])
            else:
                solution[name] = [kind(values[variable]) for variable in variables]
        return solution

    def named_variables(self) -> list[int]:
        """The indices of the variables that `named` shows."""
        outputs = [output.variables for output in self.outputs.values()]
        return [index for output in outputs for index in ([output] if isinstance(output, int) else output)]

    def __repr__(self) -> str:
        return f"<Model: {len(self.domains):,} variables, {len(self.constraints):,} constraints>"
