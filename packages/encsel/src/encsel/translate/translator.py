"""The order in which a problem's constraints are encoded, and the encoding of conditions."""

from collections import defaultdict
from collections.abc import Sequence

from combicore.csp.constraints import (
    Clause,
    Condition,
    Constraint,
    Function,
    Linear,
    Member,
    Reified,
    Relation,
)
from combicore.deadline import Deadline
from encsel.encodings.configuration import Configuration
from encsel.encodings.formula import Formula
from encsel.encodings.sink import TRUE
from encsel.encodings.sums import SumEncoder
from encsel.presolve.problem import Problem, Want
from encsel.translate.functions import FunctionTranslator
from encsel.translate.integers import Term
from encsel.translate.linear import MAX_TERMS_TO_HALVE, LinearTranslator, term_literal
from encsel.translate.views import Views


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


class Translator:
    def __init__(self, problem: Problem, configuration: Configuration) -> None:
        self._work: list[tuple[Constraint, int]] = [(c, Want.EXACT) for c in problem.constraints]
        self._work += reversed(problem.relaxed)
        self._costs = problem.costs
        self.formula = Formula()
        self.views = Views(self.formula, problem)
        self.sums = SumEncoder(self.formula, configuration, sum(_is_long_sum(c) for c, _ in self._work))
        self._linear = LinearTranslator(self.sums)
        self._functions = FunctionTranslator(self.formula, self._linear)

    def translate(self, deadline: Deadline) -> list[Term]:
        """Encode all constraints, and return the terms of the objective."""
        work = self._share_literals(deadline)
        # At-most-one constraints come first, so that the others can use them as groups.
        work.sort(key=lambda item: not _looks_like_at_most_one(item[0]))
        for constraint, want in deadline.watch(work):
            self._post(constraint, want)
        terms = [(cost, self.views[variable]) for variable, cost in self._costs.items() if cost]
        return [term for term in terms if term[1].size > 1]

    def _share_literals(self, deadline: Deadline) -> list[tuple[Constraint, int]]:
        """Let Booleans for comparisons of one integer be that integer's literals. Returns the other work."""
        rest = []
        value_literals: dict[int, dict[int, None]] = defaultdict(dict)
        for constraint, want in deadline.watch(self._work):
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
