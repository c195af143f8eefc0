"""Our parsed model, solved through one of CPMpy's back ends."""

import importlib
import operator
import subprocess
import sys

import cpmpy as cp
import pysat.pb
from cpmpy.solvers.pysat import CPM_pysat

from combicore.csp.constraints import Clause, Function, Linear, Member, Operator, Reified
from combicore.csp.domain import BOOLEAN

# CPMpy looks for the package pypblib, which this python-sat no longer needs for `pysat.pb`.
CPM_pysat._pb = pysat.pb


def _with_conditionals(encode):
    """With pindakaas 0.6, `pysat.pb` fails on conditionals. They only add their negations to each clause."""

    def encode_under(*arguments, conditionals=(), **options):
        formula = encode(*arguments, **options)
        formula.clauses = [[*clause, *(-literal for literal in conditionals)] for clause in formula.clauses]
        return formula

    return staticmethod(encode_under)


for method in ("atmost", "atleast", "equals"):
    setattr(pysat.pb.PBEnc, method, _with_conditionals(getattr(pysat.pb.PBEnc, method)))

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


def load_older_pindakaas(folder):
    """`pysat.pb` needs pindakaas 0.6 or later, and CPMpy 0.5. The first keeps the module that it has."""
    if not (folder / "pindakaas").exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        subprocess.run([*pip, "--target", folder, "pindakaas>=0.5,<0.6"], check=True)
    for name in [name for name in sys.modules if name.partition(".")[0] == "pindakaas"]:
        del sys.modules[name]
    sys.path.insert(0, str(folder))
    importlib.import_module("pindakaas")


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


def _is_alias(constraint, domains):
    """Whether it only equates two Booleans, as bool2int does. A CPMpy user would have one variable."""
    match constraint:
        case Linear([1, -1], [left, right], "==", 0):
            return domains[left] == domains[right] == BOOLEAN
    return False


def _variables(model):
    leaders = list(range(len(model.domains)))

    def leader(index):
        while leaders[index] != index:
            index = leaders[index]
        return index

    for constraint in model.constraints:
        if _is_alias(constraint, model.domains):
            leaders[leader(constraint.variables[1])] = leader(constraint.variables[0])
    variables = [_variable(domain) for domain in model.domains]
    return [variables[leader(index)] for index in range(len(variables))]


def solve(model, back_end):
    """The status and the objective. The SAT back ends cannot optimise, so each solution tightens a bound."""
    variables = _variables(model)
    gaps = [Member(index, domain) for index, domain in enumerate(model.domains) if domain.listed]
    constraints = [c for c in model.constraints + gaps if not _is_alias(c, model.domains)]
    solver = cp.SolverLookup.get(back_end, cp.Model([_expression(c, variables) for c in constraints]))
    if model.objective is None:
        return ("SAT" if solver.solve() else "UNSAT"), None
    terms, constant, maximize = model.objective
    if all(model.domains[index].size == 1 for index in terms):  # CPMpy takes no constant for an objective
        fixed = model.objective.evaluate([domain.low for domain in model.domains])
        return ("OPTIMAL", fixed) if solver.solve() else ("UNSAT", None)
    objective, best = cp.sum([cost * variables[index] for index, cost in terms.items()]), None
    solver.add([variables[index] >= model.domains[index].low for index in terms])
    solver.user_vars.update(variables[index] for index in terms)
    if back_end == "exact":
        solver.objective(objective, minimize=not maximize)
        return ("OPTIMAL", int(objective.value()) + constant) if solver.solve() else ("UNSAT", None)
    while solver.solve():
        best = int(objective.value())
        solver.add(objective > best if maximize else objective < best)
    return ("UNSAT", None) if best is None else ("OPTIMAL", best + constant)
