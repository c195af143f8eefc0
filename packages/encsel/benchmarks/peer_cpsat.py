"""Our parsed model, solved by OR-Tools CP-SAT with one worker."""

from ortools.sat.python import cp_model

from combicore.csp.constraints import Clause, Function, Linear, Member, Operator, Reified

_ANY = cp_model.Domain.all_values()


def _domain(domain):
    return (
        cp_model.Domain.from_values(domain.listed)
        if domain.listed
        else cp_model.Domain(domain.low, domain.high)
    )


class _Translation:
    def __init__(self, model):
        self.peer = cp_model.CpModel()
        self.variables = [self.peer.new_int_var_from_domain(_domain(domain), "") for domain in model.domains]
        for constraint in model.constraints:
            self.add(constraint)

    def sum(self, coefficients, indices):
        return cp_model.LinearExpr.weighted_sum(
            [self.variables[index] for index in indices], list(coefficients)
        )

    def literal(self, index):
        return self.variables[index] if index >= 0 else ~self.variables[~index]

    def condition(self, condition, holds):
        match condition:
            case Clause(literals) if holds:
                return self.peer.add_bool_or([self.literal(index) for index in literals])
            case Clause(literals):
                return self.peer.add_bool_and([self.literal(~index) for index in literals])
            case Member(index, allowed):
                total, values = self.variables[index], _domain(allowed)
            case Linear(coefficients, indices, relation, bound):
                total = self.sum(coefficients, indices)
                values = cp_model.Domain(_ANY.min() if relation == "<=" else bound, bound)
                holds = holds != (relation == "!=")
        return self.peer.add_linear_expression_in_domain(total, values if holds else values.complement())

    def add(self, constraint):
        match constraint:
            case Reified(truth, condition):
                self.condition(condition, True).only_enforce_if(self.literal(truth))
                self.condition(condition, False).only_enforce_if(self.literal(~truth))
            case Function(name, arguments, result):
                self.function(name, [self.variables[index] for index in arguments], self.variables[result])
            case _:
                self.condition(constraint, True)

    def function(self, name, arguments, result):
        if name is Operator.ELEMENT:
            self.peer.add_element(arguments[0], arguments[1:], result)
            return
        {
            Operator.TIMES: self.peer.add_multiplication_equality,
            Operator.DIVIDE: self.peer.add_division_equality,
            Operator.MODULO: self.peer.add_modulo_equality,
            Operator.ABSOLUTE: self.peer.add_abs_equality,
            Operator.MAXIMUM: self.peer.add_max_equality,
            Operator.MINIMUM: self.peer.add_min_equality,
        }[name](result, *arguments)


def solve(model):
    """The status and the objective."""
    translation, solver = _Translation(model), cp_model.CpSolver()
    if model.objective is not None:
        terms, constant, maximize = model.objective
        set_goal = translation.peer.maximize if maximize else translation.peer.minimize
        set_goal(translation.sum(terms.values(), terms) + constant)
    solver.parameters.num_workers = 1
    status = solver.solve(translation.peer)
    if status == cp_model.INFEASIBLE:
        return "UNSAT", None
    if status != cp_model.OPTIMAL:
        raise ValueError(solver.status_name(status))
    return ("SAT", None) if model.objective is None else ("OPTIMAL", round(solver.objective_value))
