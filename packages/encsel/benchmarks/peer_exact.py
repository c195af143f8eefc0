"""Our parsed model, solved by Exact: directly if it is linear, and otherwise through CPMpy."""

import exact
import peer_cpmpy

from combicore.csp.constraints import Linear

_MAX_ORDER_VALUES = 8  # as CPMpy chooses


def solve(model):
    """The status and the objective."""
    is_linear = all(isinstance(c, Linear) and c.relation != "!=" for c in model.constraints)
    if not is_linear or any(domain.listed for domain in model.domains):
        return peer_cpmpy.solve(model, "exact")
    solver = exact.Exact([("verbosity", "0")])
    for index, domain in enumerate(model.domains):
        solver.addVariable(
            str(index), domain.low, domain.high, "order" if domain.size <= _MAX_ORDER_VALUES else "log"
        )
    for linear in model.constraints:
        terms = [(coefficient, str(index)) for coefficient, index in linear.terms()]
        solver.addConstraint(terms, linear.relation == "==", linear.bound, True, linear.bound)
    if model.objective is None:
        return solver.runFull(optimize=False), None
    terms, constant, maximize = model.objective
    solver.setObjective([(cost, str(index)) for index, cost in terms.items()], not maximize, constant)
    solver.toOptimum()
    if not solver.hasSolution():
        return "UNSAT", None
    values = dict(zip(terms, solver.getLastSolutionFor(list(map(str, terms))), strict=True))
    return "OPTIMAL", model.objective.evaluate(values)
