"""Features of any presolved model: its variables, its constraints, the graph between them, its objective."""

from collections import Counter
from itertools import chain

from combicore.csp.constraints import Constraint, Function, Linear, Operator, Reified
from encsel.features.aggregates import MAX_VALUE, Features, aggregated, sample_of
from encsel.translate.survey import Survey

_SPREAD = "max mn cv ent"
_KINDS = ("clause", "member", "reified", "at_most", "equal", "different", "times", "element", "extreme")


def _kind(constraint: Constraint) -> str:
    if isinstance(constraint, Linear):
        return constraint.relation.name.lower()
    if isinstance(constraint, Function):
        return constraint.operator if constraint.operator in (Operator.TIMES, Operator.ELEMENT) else "extreme"
    return "reified" if isinstance(constraint, Reified) else type(constraint).__name__.lower()


def generic_features(survey: Survey) -> Features:
    problem = survey.problem
    constraints = [*problem.constraints, *(relaxed.definition for relaxed in problem.relaxed)]
    degrees = Counter(chain.from_iterable([constraint.variables for constraint in constraints]))
    variables, sample = sample_of(list(degrees)), sample_of(constraints)
    sizes = [min(problem.domains[variable].size, MAX_VALUE) for variable in variables]
    kinds = Counter(map(_kind, sample))
    costs = sample_of([variable for variable, cost in problem.costs.items() if cost])
    features = {
        "variables": len(degrees),
        "constraints": len(constraints),
        "constraints_per_variable": len(constraints) / max(1, len(degrees)),
        "relaxed_share": len(problem.relaxed) / max(1, len(constraints)),
        "cost_terms": len(problem.costs),
        **{f"{kind}_share": kinds[kind] / max(1, len(sample)) for kind in _KINDS},
        **aggregated("is_boolean", [size == 2 for size in sizes], "mn"),
        **aggregated("domain", sizes, _SPREAD),
        **aggregated("degree", [degrees[variable] for variable in variables], _SPREAD),
        **aggregated("arity", [len(constraint.variables) for constraint in sample], _SPREAD),
        **aggregated("cost_weight", [min(abs(problem.costs[v]), MAX_VALUE) for v in costs], "max cv"),
        **aggregated("cost_domain", [min(problem.domains[v].size, MAX_VALUE) for v in costs], "mn"),
        **aggregated("cost_degree", [degrees[variable] for variable in costs], "mn"),
    }
    return {f"generic_{name}": value for name, value in features.items()}
