"""Models as lists and dictionaries, for JSON. Stored files hold this layout, so it may only be added to."""

from typing import Any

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
from combicore.csp.domain import Domain
from combicore.csp.model import Model, Objective, Output


def _domain_to_record(domain: Domain) -> Any:
    return [domain.low, domain.high] if domain.listed is None else {"values": domain.listed}


def _domain_from_record(record: Any) -> Domain:
    return Domain.of(record["values"]) if isinstance(record, dict) else Domain(record[0], record[1])


def constraint_to_record(constraint: Constraint) -> list[Any]:
    match constraint:
        case Linear(coefficients, variables, relation, bound):
            return ["linear", list(coefficients), list(variables), relation.value, bound]
        case Clause(literals):
            return ["clause", list(literals)]
        case Member(variable, allowed):
            return ["member", variable, _domain_to_record(allowed)]
        case Reified(literal, condition):
            return ["reified", literal, constraint_to_record(condition)]
        case Function(operator, arguments, result):
            return ["function", operator.value, list(arguments), result]


def constraint_from_record(record: Any) -> Any:
    """Raises `ValueError` or `TypeError` on anything else."""
    match record:
        case ["linear", coefficients, variables, relation, bound]:
            return Linear(coefficients, variables, Relation(relation), bound)
        case ["clause", literals]:
            return Clause(literals)
        case ["member", variable, allowed]:
            return Member(variable, _domain_from_record(allowed))
        case ["reified", literal, condition]:
            return Reified(literal, constraint_from_record(condition))
        case ["function", operator, arguments, result]:
            return Function(Operator(operator), arguments, result)
    raise ValueError("not a constraint")


def model_to_record(model: Model) -> dict[str, Any]:
    objective = model.objective
    return {
        "outputs": {
            name: {
                "variables": variables if isinstance(variables, int) else list(variables),
                "is_boolean": is_boolean,
                "index_sets": list(map(_domain_to_record, index_sets)),
            }
            for name, (variables, is_boolean, index_sets) in model.outputs.items()
        },
        "objective": objective and [list(objective.terms.items()), objective.constant, objective.maximize],
        "domains": list(map(_domain_to_record, model.domains)),
        "constraints": list(map(constraint_to_record, model.constraints)),
    }


def model_from_record(record: Any) -> Model:
    model = Model()
    model.domains = list(map(_domain_from_record, record["domains"]))
    model.add(*map(constraint_from_record, record["constraints"]))
    for name, output in record["outputs"].items():
        index_sets = tuple(map(_domain_from_record, output["index_sets"]))
        model.outputs[name] = Output(output["variables"], output["is_boolean"], index_sets)
    if record["objective"]:
        terms, constant, maximize = record["objective"]
        model.objective = Objective(dict(terms), constant, maximize)
    return model
