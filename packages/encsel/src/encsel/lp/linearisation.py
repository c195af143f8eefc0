"""A problem as linear rows over integer columns, with exactly its solutions.

An integer that indexes an array, or is compared with constants, gets a 0-1 column for each value. Whatever
depends on it alone is then a sum of those columns, as in the usual models of assignment and location. Other
conditions and functions need big-M rows, which say little until their Booleans are fixed.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import gcd
from typing import Any, NamedTuple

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
from combicore.csp.domain import Domain
from combicore.csp.ranges import sum_range
from encsel.cliques import covering_cliques
from encsel.lp.program import MAX_ROWS, Program, Row, tightened
from encsel.presolve.problem import Problem, Want, restored, signed

_MAX_MIXED_ROWS = 1000
_FEW_NONLINEAR = 0.2
_MAX_CONSTRAINTS = 10_000
_ENTRIES_PER_ROW = 300
_ARGUMENTS_PER_ENTRY = 16  # evaluating a function of this many costs as much
_MAX_SPLIT_VALUES = 256


class Unsuitable(Exception):
    """The problem is too large for branch and bound, or too far from linear."""


class Sum(NamedTuple):
    """A constant plus multiples of columns."""

    constant: int
    terms: Sequence[tuple[int, int]] = ()


_ALWAYS = Sum(1)


def is_linear(problem: Problem) -> bool:
    return not _nonlinear_share(problem)


def _nonlinear_share(problem: Problem) -> float:
    linear = sum(
        isinstance(c, Clause) or (isinstance(c, Linear) and c.relation is not Relation.DIFFERENT)
        for c in problem.constraints
    )
    total = len(problem.constraints) + len(problem.relaxed)
    return (total - linear) / max(total, 1)


def linearise(problem: Problem) -> Program:
    """Raises `Unsuitable`."""
    if len(problem.constraints) + len(problem.relaxed) > _MAX_CONSTRAINTS:
        raise Unsuitable
    # A few conditions, such as a roster's term for fairness, leave the bound on a cost nearly as strong.
    if _nonlinear_share(problem) <= (_FEW_NONLINEAR if problem.costs else 0):
        return _Lineariser(problem, MAX_ROWS).program()
    # Many big-M rows pay only by bounding a sum of costs.
    if len(problem.costs) <= 1:
        raise Unsuitable
    return _Lineariser(problem, _MAX_MIXED_ROWS).program()


def _total(parts: Iterable[tuple[int, Sum]], constant: int = 0) -> Sum:
    coefficients: dict[int, int] = defaultdict(int)
    for factor, part in parts:
        constant += factor * part.constant
        for coefficient, column in part.terms:
            coefficients[column] += factor * coefficient
    return Sum(
        constant, [(coefficient, column) for column, coefficient in coefficients.items() if coefficient]
    )


def _step(domain: Domain) -> int:
    """The distance between neighbouring values, or 0 if it varies."""
    if domain.listed is None:
        return 1
    step = domain.listed[1] - domain.low
    return step if all(value == domain.low + step * at for at, value in enumerate(domain.listed)) else 0


def _is_disequality(constraint: Constraint) -> bool:
    match constraint:
        case Linear([a, b], _, Relation.DIFFERENT, 0):
            return a == -b != 0
    return False


class _Lineariser:
    def __init__(self, problem: Problem, max_rows: int) -> None:
        self._problem = problem
        self._domains = problem.domains
        self._max_rows = max_rows
        self._entries = 0
        self._widths: list[int] = []
        self._rows: list[Row] = []
        self._values: dict[int, Sum] = {}
        self._indicators: dict[int, dict[int, Sum]] = {}

    def program(self) -> Program:
        work = [
            *((constraint, int(Want.EXACT)) for constraint in self._problem.constraints),
            *self._problem.relaxed,
        ]
        pairs = [(c.variables[0], c.variables[1]) for c, _ in work if _is_disequality(c)]
        for clique in covering_cliques(pairs):
            self._keep_apart(clique)
        # Definitions come first, so that their variables need no columns of their own.
        for constraint, want in [
            item for item in work if not (_is_disequality(item[0]) or self._tabulate(item[0]))
        ]:
            self._post(constraint, want)
        cost = _total((weight, self._value(variable)) for variable, weight in self._problem.costs.items())
        costs, unit = [0] * len(self._widths), gcd(*(weight for weight, _ in cost.terms)) or 1
        for weight, column in cost.terms:
            costs[column] = weight // unit
        program = Program(
            self._widths, self._rows, costs, self._decode, self._problem.offset + cost.constant, unit
        )
        objective = Row(costs, list(range(len(costs))), 0)
        if not (costs and self._rows and all(map(program.is_exact, [objective, *self._rows]))):
            raise Unsuitable
        return program

    def _decode(self, point: list[int]) -> list[int]:
        values = [domain.low for domain in self._domains]
        for variable, (constant, terms) in self._values.items():
            values[variable] = constant + sum(coefficient * point[column] for coefficient, column in terms)
        return restored(values, self._problem.eliminated)

    def _column(self, width: int = 1, constant: int = 0, step: int = 1) -> Sum:
        self._widths.append(width)
        return Sum(constant, [(step, len(self._widths) - 1)])

    def _add_row(self, total: Sum, is_equation: bool = False) -> None:
        """`total` is at most 0, or equal to it."""
        coefficients, columns = [c for c, _ in total.terms], [column for _, column in total.terms]
        most = sum(c * self._widths[column] for c, column in total.terms if c > 0)
        if most > -total.constant or (is_equation and (columns or total.constant)):
            self._rows.append(
                tightened(Row(coefficients, columns, -total.constant, is_equation), self._widths)
            )
        self._charge(len(columns))

    def _charge(self, entries: int) -> None:
        self._entries += entries
        if len(self._rows) > self._max_rows or self._entries > _ENTRIES_PER_ROW * self._max_rows:
            raise Unsuitable

    def _value(self, variable: int) -> Sum:
        if variable not in self._values:
            domain = self._domains[variable]
            if domain.size == 1:
                return Sum(domain.low)
            if step := _step(domain):
                self._values[variable] = self._column(domain.size - 1, domain.low, step)
            else:
                self._split(variable)
        return self._values[variable]

    def _define(self, variable: int, value: Sum) -> None:
        """`value` must stay within the variable's domain."""
        if variable in self._values:
            self._add_row(_total([(1, value), (-1, self._values[variable])]), is_equation=True)
        else:
            self._values[variable] = value

    def _split(self, variable: int) -> dict[int, Sum]:
        """For each value, a sum that is 1 if the variable has it, and otherwise 0."""
        if variable not in self._indicators:
            domain = self._domains[variable]
            if domain.size > _MAX_SPLIT_VALUES:
                raise Unsuitable
            indicators = self._indicators[variable] = dict(
                zip(domain.values, self._one_of(domain.size), strict=True)
            )
            self._define(variable, _total(indicators.items()))
        return self._indicators[variable]

    def _one_of(self, count: int) -> list[Sum]:
        if count <= 2:
            return [_ALWAYS] if count == 1 else [second := self._column(), _total([(-1, second)], 1)]
        indicators = [self._column() for _ in range(count)]
        self._add_row(_total(((1, each) for each in indicators), -1), is_equation=True)
        return indicators

    def _keep_apart(self, variables: list[int]) -> None:
        takers: dict[int, list[tuple[int, Sum]]] = defaultdict(list)
        for variable in variables:
            for value, indicator in self._split(variable).items():
                takers[value].append((1, indicator))
        for indicators in takers.values():
            self._add_row(_total(indicators, -1))

    def _tabulate(self, constraint: Constraint) -> bool:
        """Whether the constraint makes a variable depend on just one other. If so, it gets that value."""
        if not isinstance(constraint, Reified | Function):
            return False
        result, *arguments = constraint.variables
        unfixed = {argument for argument in arguments if self._domains[argument].size > 1}
        if len(unfixed) != 1 or self._domains[source := min(unfixed)].size > _MAX_SPLIT_VALUES:
            return False
        self._charge(self._domains[source].size * (2 + len(arguments) // _ARGUMENTS_PER_ENTRY))
        values: Any = {argument: self._domains[argument].low for argument in arguments}
        table = [constraint.evaluate(values | {source: value}) for value in self._domains[source].values]
        cases = list(zip(table, self._split(source).values(), strict=True))
        allowed = [
            (value, case) for value, case in cases if value is not None and value in self._domains[result]
        ]
        if len(allowed) < len(cases):
            self._add_row(_total(((-1, case) for _, case in allowed), 1))
        self._define(result, _total(allowed))
        return True

    def _post(self, constraint: Constraint, want: int) -> None:
        match constraint:
            case Reified(literal, condition):
                truth = self._value(literal) if literal >= 0 else _total([(-1, self._value(~literal))], 1)
                if want & Want.LARGE:
                    self._require(condition, truth)
                if want & Want.SMALL:
                    self._forbid(condition, _total([(-1, truth)], 1))
            case Function(Operator.ELEMENT, [index, *entries], result):
                for position, indicator in self._split(index).items():
                    self._relate(1, entries[position], result, want, indicator)
            case Function(Operator.TIMES, arguments, result):
                narrow, wide = sorted(arguments, key=lambda factor: self._domains[factor].size)
                for factor, indicator in self._split(narrow).items():
                    self._relate(factor, wide, result, want, indicator)
            case Function(operator, arguments, result):
                terms = [(1, a) for a in arguments] + [
                    (-1, a) for a in arguments if operator is Operator.ABSOLUTE
                ]
                self._extreme(terms, result, want, Want.LARGE if operator is Operator.MINIMUM else Want.SMALL)
            case _:
                self._require(constraint, _ALWAYS)

    def _extreme(self, terms: list[tuple[int, int]], result: int, want: int, every: int) -> None:
        """The result is on the side `every` of all terms, and on the other side of one."""
        for factor, variable in terms if want & every else ():
            self._relate(factor, variable, result, every, _ALWAYS)
        if want & (one := signed(every, -1)):
            for (factor, variable), indicator in zip(terms, self._one_of(len(terms)), strict=True):
                self._relate(factor, variable, result, one, indicator)

    def _relate(self, factor: int, variable: int, result: int, want: int, guard: Sum) -> None:
        for side, sign in ((Want.SMALL, 1), (Want.LARGE, -1)):
            if want & side:
                self._require(Linear((sign * factor, -sign), (variable, result), Relation.AT_MOST, 0), guard)

    def _require(self, condition: Condition, guard: Sum) -> None:
        match condition:
            case Member():
                raise Unsuitable
            case Clause(literals):
                signs = [-1 if literal >= 0 else 1 for literal in literals]
                self._require(Linear(signs, condition.variables, Relation.AT_MOST, signs.count(1) - 1), guard)
            case Linear(coefficients, variables, Relation.DIFFERENT, bound):
                below = self._column()
                self._require(Linear.comparing(coefficients, variables, "<", bound), below)
                above = _total([(1, guard), (-1, below)])
                self._add_row(_total([(-1, above)]))
                self._require(Linear.comparing(coefficients, variables, ">", bound), above)
            case Linear(coefficients, variables, relation, bound) if guard is _ALWAYS:
                total = _total(zip(coefficients, map(self._value, variables), strict=True), -bound)
                self._add_row(total, relation is Relation.EQUAL)
            case Linear(coefficients, variables, Relation.EQUAL, bound):
                for comparison in ("<=", ">="):
                    self._require(Linear.comparing(coefficients, variables, comparison, bound), guard)
            case Linear(_, _, _, bound):
                if (excess := sum_range(condition.terms(), self._domains)[1] - bound) > 0:
                    parts = [(c, self._value(variable)) for c, variable in condition.terms()]
                    self._add_row(_total([*parts, (excess, guard)], -bound - excess))

    def _forbid(self, condition: Condition, guard: Sum) -> None:
        if isinstance(condition, Member):
            raise Unsuitable
        opposites = (
            [condition.negated()]
            if isinstance(condition, Linear)
            else [Clause([~x]) for x in condition.literals]
        )
        for opposite in opposites:
            self._require(opposite, guard)
