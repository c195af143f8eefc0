"""Our parsed model, solved through one of CPMpy's SAT back ends."""

import operator

import cpmpy as cp
import pysat.pb
from cpmpy.solvers.pysat import CPM_pysat

from combicore.csp.constraints import Clause, Function, Linear, Member, Operator, Reified

# CPMpy looks for the package pypblib, which this python-sat no longer needs for `pysat.pb`.
CPM_pysat._pb = pysat.pb

_RELATIONS = {"<=": operator.le, "==": operator.eq, "!=": operator.ne}
_FUNCTIONS = {
    Operator.TIMES: operator.mul,
    Operator.DIVIDE: operator.floordiv,  # CPMpy's rounds towards zero, as ours does
    Operator.MODULO: operator.mod,
    Operator.POWER: operator.pow,
    Operator.ABSOLUTE: abs,
    Operator.MAXIMUM: lambda *values: cp.max(values),
    Operator.MINIMUM: lambda *values: cp.min(values),
    Operator.ELEMENT: lambda index, *entries: cp.cpm_array(entries)[index],
}


def _variable(domain):
    if domain.size == 1:
        return domain.low
    return cp.boolvar() if (domain.low, domain.high) == (0, 1) else cp.intvar(domain.low, domain.high)


def _expression(constraint, variables):
    def literal(index):
        variable = variables[index if index >= 0 else ~index]
        variable = cp.BoolVal(bool(variable)) if isinstance(variable, int) else variable
        return variable if index >= 0 else ~variable

    match constraint:
        case Linear([1, -1], [left, right], relation, 0):
            return _RELATIONS[relation](variables[left], variables[right])
        case Linear(_, _, relation, bound):
            return _RELATIONS[relation](cp.sum([c * variables[v] for c, v in constraint.terms()]), bound)
        case Clause(literals):
            return cp.any([literal(index) for index in literals])
        case Member(variable, allowed) if allowed.listed:
            return cp.InDomain(variables[variable], list(allowed.listed))
        case Member(variable, allowed):
            return (variables[variable] >= allowed.low) & (variables[variable] <= allowed.high)
        case Reified(truth, condition):
            return literal(truth) == _expression(condition, variables)
        case Function(name, arguments, result):
            return _FUNCTIONS[name](*(variables[a] for a in arguments)) == variables[result]


def solve(model, back_end):
    """The status and the objective. These back ends cannot optimise, so each solution tightens a bound."""
    variables = [_variable(domain) for domain in model.domains]
    gaps = [Member(index, domain) for index, domain in enumerate(model.domains) if domain.listed]
    solver = cp.SolverLookup.get(
        back_end, cp.Model([_expression(c, variables) for c in model.constraints + gaps])
    )
    if model.objective is None:
        return ("SAT" if solver.solve() else "UNSAT"), None
    terms, constant, maximize = model.objective
    objective, best = cp.sum([cost * variables[index] for index, cost in terms.items()]), None
    solver.add([variables[index] >= model.domains[index].low for index in terms])
    solver.user_vars.update(variables[index] for index in terms)
    while solver.solve():
        best = int(objective.value())
        solver.add(objective > best if maximize else objective < best)
    return ("UNSAT", None) if best is None else ("OPTIMAL", best + constant)
