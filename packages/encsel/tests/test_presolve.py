"""That presolve keeps answers is tested in test_solve.py. These tests show that it also does its work."""

from combicore import Model
from combicore.deadline import Deadline
from encsel.presolve import presolve
from encsel.presolve.problem import Want


def test_equal_variables_become_one():
    model = Model()
    x, y = model.int_var(0, 9), model.int_var(5, 20)
    model.add(x == y)
    model.minimize(x + y)
    problem = presolve(model, Deadline())
    ((variable, cost),) = problem.costs.items()
    assert (cost, list(problem.domains[variable].values), problem.constraints) == (2, [5, 6, 7, 8, 9], [])


def test_a_chain_of_sums_becomes_one_constraint():
    model, total = Model(), 0
    items = [model.bool_var() for _ in range(6)]
    for item in items:
        total, previous = model.int_var(0, 100), total
        model.add(total == previous + 3 * item + model.bool_var())
    model.add(total + model.bool_var() <= 24)
    (constraint,) = presolve(model, Deadline()).constraints
    assert {item.index for item in items} <= set(constraint.variables)


def test_a_maximum_that_is_minimised_needs_only_its_lower_bounds():
    model = Model()
    x, y = model.int_var(0, 9), model.int_var(0, 9)
    model.add(x + y >= 9)
    model.minimize(model.apply("maximum", x, y))
    assert [relaxed.want for relaxed in presolve(model, Deadline()).relaxed] == [Want.SMALL]


def test_a_multiple_has_no_more_values_than_its_terms_can_give():
    model = Model()
    scaled = model.int_var(0, 10**6)
    model.add(scaled == 1000 * sum(model.bool_var() for _ in range(20)))
    assert presolve(model, Deadline()).domains[scaled.index].size == 21
