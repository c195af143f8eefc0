"""The order in which a problem's constraints are encoded, and the encoding of conditions."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from combicore.arrays import Bools
from combicore.csp.constraints import (
    Clause,
    Condition,
    Constraint,
    Function,
    Linear,
    Member,
    Operator,
    Reified,
    Relation,
)
from combicore.deadline import Deadline
from encsel.encodings.exclusions import MIN_GROUPS_FOR_MUTEXES
from encsel.encodings.formula import Formula
from encsel.encodings.normal_form import Inequality, reach
from encsel.encodings.sink import TRUE
from encsel.encodings.sums import Sum, SumEncoder
from encsel.presolve.problem import Problem, Want, restored
from encsel.translate.functions import FunctionTranslator
from encsel.translate.integers import Term, as_ladders
from encsel.translate.linear import MAX_TERMS_TO_HALVE, LinearTranslator, term_literal
from encsel.translate.survey import Choose, Survey
from encsel.translate.views import Views

Work = list[tuple[Constraint, int]]
"""Constraints, each with what is wanted of it."""


def _is_long_sum(constraint: Constraint) -> bool:
    condition = constraint.condition if isinstance(constraint, Reified) else constraint
    if not isinstance(condition, Linear):
        return False
    # Short disequalities share the sums of their halves, which are far fewer.
    return len(condition.variables) > (MAX_TERMS_TO_HALVE if condition.relation is Relation.DIFFERENT else 2)


def _looks_like_at_most_one(constraint: Constraint) -> bool:
    return (
        isinstance(constraint, Linear)
        and abs(constraint.bound) == 1
        and len(set(constraint.coefficients)) == 1
    )


def _work_of(problem: Problem) -> Work:
    return [*((constraint, Want.EXACT) for constraint in problem.constraints), *reversed(problem.relaxed)]


class Translator:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._work = _work_of(problem)
        self.formula = Formula()
        self.views = Views(self.formula, problem)
        self.sums = SumEncoder(self.formula, sum(_is_long_sum(c) for c, _ in self._work))
        self._linear = LinearTranslator(self.sums)
        products = sum(isinstance(c, Function) and c.operator is Operator.TIMES for c, _ in self._work)
        self._functions = FunctionTranslator(self.formula, self._linear, products)

    def translate(self, choose: Choose, deadline: Deadline) -> None:
        self.sums.configuration = choose(self.survey(deadline))
        self.sums.flush(deadline)

    def survey(self, deadline: Deadline) -> Survey:
        """Encode all that does not depend on the configuration, and return the rest.

        Long sums come last, so that they can use as groups what the other constraints keep apart.
        """
        first: Work = []
        last: Work = []
        for item in self._share_literals(self._work, deadline):
            (last if _is_long_sum(item[0]) and not _looks_like_at_most_one(item[0]) else first).append(item)
        self._post_all(first, deadline)
        if self._has_use_for_groups(last):
            self.sums.exclusions.detect_mutexes()
        self._post_all(last, deadline)
        _, terms = self.objective()
        _, ladders = as_ladders(terms)
        cost = Inequality(ladders, reach(ladders) // 2)  # stands for the bounds that the search will try
        objective = [Sum(cost, cost, all(integer.size == 2 for _, integer in terms))] * (len(ladders) > 1)
        return Survey(self.problem, list(self.sums.waiting), objective, self.formula.num_vars)

    def extend(self, additions: Problem, deadline: Deadline) -> None:
        """Encode more constraints, over the same variables and perhaps new ones."""
        self.views.declare(additions.domains)
        self._post_all(self._share_literals(_work_of(additions), deadline), deadline)
        self.sums.flush(deadline)

    def guard_for(self, condition: Condition) -> int:
        """A literal that makes the condition hold, and that can be true wherever it does."""
        if isinstance(condition, Linear) and len(condition.variables) == 1 and condition.coefficients[0]:
            term = condition.coefficients[0], self.views[condition.variables[0]]
            return term_literal(term, condition.relation, condition.bound)
        guard = self.formula.fresh()
        self._require(condition, guard)
        self.sums.flush(Deadline())
        return guard

    def objective(self) -> tuple[int, list[Term]]:
        """The cost, as a constant and terms that are not fixed."""
        terms = [(cost, self.views[variable]) for variable, cost in self.problem.costs.items() if cost]
        fixed = sum(cost * integer.domain.low for cost, integer in terms if integer.size == 1)
        return self.problem.offset + fixed, [term for term in terms if term[1].size > 1]

    def values_in(self, model: Bools) -> list[int]:
        """The solution of the original problem that a model of the formula stands for."""
        return restored(self.views.values_in(model), self.problem.eliminated)

    def _post_all(self, work: Work, deadline: Deadline) -> None:
        for constraint, want in deadline.watch(work):
            self._post(constraint, want)
        self._linear.differences.flush(deadline)

    def _has_use_for_groups(self, sums: Work) -> bool:
        domains = self.problem.domains
        return any(
            sum(domains[variable].size == 2 for variable in variables) >= MIN_GROUPS_FOR_MUTEXES
            for variables in chain([self.problem.costs], (constraint.variables for constraint, _ in sums))
        )

    def _share_literals(self, work: Work, deadline: Deadline) -> Work:
        """Let Booleans for comparisons of one integer be that integer's literals. Returns the other work."""
        rest = []
        value_literals: dict[int, dict[int, None]] = defaultdict(dict)
        for constraint, want in deadline.watch(work):
            match constraint:
                case Reified(truth, Linear([coefficient], [variable], relation, bound)) if coefficient:
                    literal = term_literal((coefficient, self.views[variable]), relation, bound)
                    self.views.equate(truth, literal)
                    if relation is not Relation.AT_MOST:
                        value_literals[variable][literal if relation is Relation.EQUAL else -literal] = None
                case _:
                    rest.append((constraint, want))
        for variable, literals in value_literals.items():
            self.sums.exclusions.record(list(literals), is_exact=len(literals) == self.views[variable].size)
        return rest

    def _post(self, constraint: Constraint, want: int) -> None:
        match constraint:
            case Reified(literal, condition):
                if want & Want.LARGE:
                    self._require(condition, self.views.literal(literal))
                if want & Want.SMALL:
                    self._forbid(condition, -self.views.literal(literal))
            case Function(operator, arguments, result):
                self._functions.post(operator, [self.views[a] for a in arguments], self.views[result], want)
            case _:
                self._require(constraint, TRUE)

    def _require(self, condition: Condition, guard: int) -> None:
        match condition:
            case Linear(_, _, relation, bound):
                self._linear.post([(c, self.views[v]) for c, v in condition.terms()], relation, bound, guard)
            case _:
                self.formula.add(-guard, *self._cases(condition))

    def _forbid(self, condition: Condition, guard: int) -> None:
        if isinstance(condition, Linear):
            self._require(condition.negated(), guard)
        else:
            for literal in self._cases(condition):
                self.formula.add(-guard, -literal)

    def _cases(self, condition: Clause | Member) -> Sequence[int]:
        """Literals whose disjunction is equivalent to the condition."""
        if isinstance(condition, Clause):
            return list(map(self.views.literal, condition.literals))
        integer, allowed = self.views[condition.variable], condition.allowed
        if allowed.listed:
            return [integer.equals(value) for value in allowed.listed]
        return [self.formula.both(integer.at_least(allowed.low), -integer.at_least(allowed.high + 1))]
