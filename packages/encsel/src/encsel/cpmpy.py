"""encsel as a CPMpy solver. Importing this module makes `model.solve(solver="encsel")` work."""

import operator
from collections.abc import Callable, Iterable
from functools import partial
from importlib.metadata import version
from typing import Any

from cpmpy.expressions.core import BoolVal, Comparison
from cpmpy.expressions.core import Expression as CpmpyExpression
from cpmpy.expressions.variables import NegBoolView, _NumVarImpl
from cpmpy.solvers.solver_interface import ExitStatus, SolverInterface, SolverStatus
from cpmpy.solvers.utils import SolverLookup
from cpmpy.transformations.decompose_global import decompose_in_tree, decompose_objective
from cpmpy.transformations.get_variables import get_variables
from cpmpy.transformations.negation import push_down_negation
from cpmpy.transformations.normalize import toplevel_list
from cpmpy.transformations.safening import no_partial_functions, safen_objective

import encsel
from combicore.csp.constraints import Clause, Condition, Operator, variable_of
from combicore.csp.expression import Expression, Variable, as_expression
from combicore.csp.model import Model, Output
from combicore.errors import InputError, UnsupportedError
from encsel.result import Result, Status

_FUNCTIONS = {
    "mul": Operator.TIMES,
    "div": Operator.DIVIDE,
    "mod": Operator.MODULO,
    "pow": Operator.POWER,
    "abs": Operator.ABSOLUTE,
    "max": Operator.MAXIMUM,
    "min": Operator.MINIMUM,
    "element": Operator.ELEMENT,
}
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    "<": operator.lt,
    ">=": operator.ge,
    ">": operator.gt,
}
_EXIT_STATUSES = {
    Status.SAT: ExitStatus.FEASIBLE,
    Status.FEASIBLE: ExitStatus.FEASIBLE,
    Status.OPTIMAL: ExitStatus.OPTIMAL,
    Status.UNSAT: ExitStatus.UNSATISFIABLE,
    Status.UNKNOWN: ExitStatus.UNKNOWN,
}


class _Builder:
    """Turns CPMpy's nested expressions into a model. Equal subexpressions share a variable."""

    def __init__(self) -> None:
        self.model = Model()
        self.variables: dict[str, Variable] = {}
        self._defined: dict[object, Variable] = {}

    def require(self, expression: Any) -> None:
        if getattr(expression, "name", None) == "and":
            for argument in expression.args:
                self.require(argument)
        else:
            self.model.add(self._condition(expression))

    def number(self, expression: Any) -> Expression:
        if not isinstance(expression, CpmpyExpression | BoolVal):
            return as_expression(int(expression) if expression in (0, 1) else expression)
        if isinstance(expression, BoolVal):
            return as_expression(int(expression.value()))
        if isinstance(expression, _NumVarImpl) and not isinstance(expression, NegBoolView):
            return self._variable(expression)
        if expression.is_bool():
            literal = self._literal(expression)
            return Variable(literal) if literal >= 0 else 1 - Variable(~literal)
        match expression.name, expression.args:
            case "sum", terms:
                return sum(map(self.number, terms), Expression())
            case "wsum", (weights, terms):
                return sum((self.number(t) * w for w, t in zip(weights, terms, strict=True)), Expression())
            case "sub", (left, right):
                return self.number(left) - self.number(right)
            case "-", (negated,):
                return -self.number(negated)
            case "mul", (factor, other) if not isinstance(factor, CpmpyExpression):
                return self.number(other) * factor
            case "element", (entries, index):
                return self._function(Operator.ELEMENT, [index, *entries])
            case name, arguments if name in _FUNCTIONS:
                return self._function(_FUNCTIONS[name], arguments)
        raise UnsupportedError(f"encsel does not support {expression}")

    def _variable(self, variable: Any) -> Variable:
        if variable.name not in self.variables:
            self.variables[variable.name] = self.model.int_var(*variable.get_bounds())
        return self.variables[variable.name]

    def _function(self, function: Operator, arguments: Iterable[Any]) -> Variable:
        operands = list(map(self.number, arguments))
        key = function, repr([operand.flattened() for operand in operands])
        if key not in self._defined:
            self._defined[key] = self.model.apply(function, *operands)
        return self._defined[key]

    def _literal(self, expression: Any) -> int:
        if not isinstance(expression, CpmpyExpression) or isinstance(expression, BoolVal):
            return self.model.constant(int(bool(expression)))
        if isinstance(expression, _NumVarImpl):
            is_negated = isinstance(expression, NegBoolView)
            return ~self._literal(expression._bv) if is_negated else self._variable(expression).index
        if expression.name == "not":
            return ~self._literal(expression.args[0])
        if expression.name == "and":
            return ~self._truth(Clause([~self._literal(argument) for argument in expression.args]))
        if not isinstance(expression, Comparison) and expression.name not in ("or", "->"):
            raise UnsupportedError(f"encsel does not support {expression}")
        return self._truth(self._condition(expression))

    def _truth(self, condition: Condition) -> int:
        if (key := repr(condition)) not in self._defined:
            self._defined[key] = self.model.reify(condition)
        return self._defined[key].index

    def _condition(self, expression: Any) -> Condition:
        if isinstance(expression, Comparison):
            return _COMPARISONS[expression.name](*map(self.number, expression.args))
        if not isinstance(expression, _NumVarImpl):
            match getattr(expression, "name", None):
                case "or":
                    return Clause(list(map(self._literal, expression.args)))
                case "->":
                    return Clause([~self._literal(expression.args[0]), self._literal(expression.args[1])])
        return Clause([self._literal(expression)])

    def assumption(self, expression: Any) -> Condition:
        literal = self._literal(expression)
        return Variable(variable_of(literal)) == int(literal >= 0)


class CPM_encsel(SolverInterface):
    """`solve` and `solveAll` also take `encoding`, `selector`, `seed`, `threads` and `memory_limit`."""

    supported_global_constraints = frozenset(_FUNCTIONS)

    @staticmethod
    def supported() -> bool:
        return True

    @classmethod
    def version(cls) -> str:
        return version("encsel")

    def __init__(self, cpm_model: Any = None, subsolver: None = None) -> None:
        self._builder = _Builder()
        self._incremental: dict[str, encsel.Solver] = {}
        self._core: list[Any] | None = None
        super().__init__("encsel", cpm_model, subsolver)

    @property
    def native_model(self) -> Model:
        return self._builder.model

    def solver_var(self, cpm_var: Any) -> Expression:
        return self._builder.number(cpm_var)

    def transform(self, cpm_expr: Any) -> list[Any]:
        constraints = push_down_negation(no_partial_functions(toplevel_list(cpm_expr)))
        return decompose_in_tree(constraints, self.supported_global_constraints, csemap=self._csemap)

    def add(self, cpm_expr: Any) -> "CPM_encsel":
        get_variables(cpm_expr, collect=self.user_vars)
        for constraint in self.transform(cpm_expr):
            self._builder.require(constraint)
        return self

    __add__ = add

    def objective(self, expr: Any, minimize: bool) -> None:
        get_variables(expr, collect=self.user_vars)
        safe, guards = safen_objective(expr)
        plain, definitions = decompose_objective(safe, self.supported_global_constraints, csemap=self._csemap)
        for constraint in self.transform([*guards, *definitions]):
            self._builder.require(constraint)
        (self.native_model.minimize if minimize else self.native_model.maximize)(self._builder.number(plain))

    def has_objective(self) -> bool:
        return self.native_model.objective is not None

    def solve(
        self,
        time_limit: float | None = None,
        assumptions: Iterable[Any] | None = None,
        display: Any = None,
        memory_limit: float | None = None,
        **settings: Any,
    ) -> bool:
        """Under `assumptions`, one incremental solver serves all calls and `get_core` works."""
        assumed = [] if assumptions is None else list(assumptions)
        get_variables(assumed, collect=self.user_vars)
        self._name_variables()
        show = None if display is None else partial(self._show, display)
        limits: Any = {"time_limit": time_limit, "memory_limit": memory_limit, "on_solution": show}
        if assumptions is None:
            result = encsel.solve(self.native_model, **limits, **settings)
        else:
            if (key := repr(settings)) not in self._incremental:
                self._incremental = {key: encsel.Solver(self.native_model, **settings)}
            result = self._incremental[key].solve(map(self._builder.assumption, assumed), **limits)
        self._core = (
            [assumed[position] for position in result.core] if result.status is Status.UNSAT else None
        )
        self._adopt(result)
        return result.values is not None

    def solveAll(
        self,
        display: Any = None,
        time_limit: float | None = None,
        solution_limit: int | None = None,
        call_from_model: bool = False,
        **settings: Any,
    ) -> int:
        """Count all solutions, or all optimal ones. The solver stays usable."""
        self._name_variables()
        show = partial(self._show, display)
        result = encsel.solve_all(
            self.native_model, time_limit, on_solution=show, solution_limit=solution_limit, **settings
        )
        self._adopt(result)
        if result.count:
            self.cpm_status.exitstatus = ExitStatus.FEASIBLE if result.stopped_by else ExitStatus.OPTIMAL
        return result.count

    def get_core(self) -> list[Any]:
        if self._core is None:
            raise InputError("there is a core only after solve has proved that there is no solution")
        return self._core

    def _name_variables(self) -> None:
        for variable in sorted(self.user_vars, key=lambda variable: variable.name):
            self._builder.number(variable)
            index = self._builder.variables[variable.name].index
            self.native_model.outputs[variable.name] = Output(index, variable.is_bool())

    def _show(self, display: Any, result: Result) -> None:
        self._adopt(result)
        self.print_display(display)

    def _adopt(self, result: Result) -> None:
        self.cpm_status = SolverStatus(self.name)
        self.cpm_status.exitstatus, self.cpm_status.solve_time = _EXIT_STATUSES[result.status], result.seconds
        self.objective_value_ = result.objective
        for variable in self.user_vars:
            variable._value = None if result.solution is None else result.solution[variable.name]


# CPMpy has no way to register a solver other than through this list.
_their_solvers = SolverLookup.base_solvers
SolverLookup.base_solvers = classmethod(lambda cls: [*_their_solvers(), ("encsel", CPM_encsel)])
