"""Branch and bound alone, against brute force and HiGHS."""

import random
from itertools import islice, product

import numpy as np
import pytest
from encsel_brute_force import expected_answer, random_linear_model, random_model
from scipy.optimize import Bounds, LinearConstraint, linear_sum_assignment, milp

from combicore import Model
from combicore.deadline import Deadline
from encsel.lp import cuts, search, simplex
from encsel.lp.program import Program, Row
from encsel.presolve import presolve
from encsel.presolve.problem import Infeasible
from encsel.search.incumbent import Incumbent


def answer(model):
    """None if the problem is not for this search."""
    incumbent = Incumbent(model)
    try:
        steps = search.linear_search(presolve(model, Deadline()), incumbent, 0)
    except Infeasible:
        return None
    for _ in islice(steps or (), 10**5):
        if incumbent.is_proved:
            break
    return steps and (incumbent.result().status, incumbent.result().objective)


def check_random_models(seeds, make=random_linear_model):
    cases = [make(random.Random(seed)) for seed in seeds]
    answered = [(case, found) for case in cases if (found := answer(case[0]))]
    assert len(answered) > len(cases) / 5
    assert [found for _, found in answered] == [expected_answer(*case) for case, _ in answered]


def test_random_models_match_brute_force():
    check_random_models(range(150))


def test_models_with_conditions_and_functions_match_brute_force():
    check_random_models(range(600), random_model)


def test_an_assignment_matches_scipy():
    costs, model = np.random.default_rng(0).integers(1, 500, (20, 20)), Model()
    tasks = [model.int_var(0, 19) for _ in costs]
    model.add_all_different(tasks)
    model.minimize(sum(model.apply("element", task, *row) for task, row in zip(tasks, costs, strict=True)))
    assert answer(model) == ("OPTIMAL", costs[linear_sum_assignment(costs)].sum())


def test_pausing_and_rounds_of_cutoffs_keep_the_answer(monkeypatch):
    monkeypatch.setattr(search, "_SLICE", 2000)
    monkeypatch.setattr(search, "_DIVE_TIMES_THE_ROOT", 0)
    check_random_models(range(150, 300))


def test_wrong_arithmetic_in_the_simplex_method_costs_no_answer(monkeypatch):
    start, rng = simplex.start, np.random.default_rng(0)

    def start_badly(*arguments):
        state, basis = start(*arguments)
        basis.inverse[:] += rng.normal(0, 0.01, basis.inverse.shape)
        state.costs[:] *= rng.uniform(-1, 2, len(state.costs))
        return state, basis

    monkeypatch.setattr(simplex, "start", start_badly)
    check_random_models(range(300, 380))


@pytest.mark.parametrize("seed", range(6))
def test_larger_models_match_highs(seed):
    rng, model = np.random.default_rng(seed), Model()
    sizes = rng.integers(0, 40, (8, 30)) * (rng.random((8, 30)) < 0.6)
    values, tops, limits = rng.integers(1, 90, 30), rng.integers(1, 4, 30), sizes.sum(axis=1) // 2
    items = np.array([model.int_var(0, top) for top in tops])
    model.add(*(row @ items <= limit for row, limit in zip(sizes, limits, strict=True)))
    model.maximize(values @ items)
    theirs = milp(
        -values, integrality=1, bounds=Bounds(0, tops), constraints=LinearConstraint(sizes, ub=limits)
    )
    assert answer(model) == ("OPTIMAL", round(-theirs.fun))


def test_cuts_keep_every_integer_point():
    rng, found = random.Random(0), 0
    for _ in range(300):
        widths = [rng.randint(1, 2) for _ in range(4)]
        row = Row([rng.randint(-20, 30) for _ in widths], [0, 1, 2, 3], rng.randint(-5, 40))
        program = Program(widths, [row], [], list)
        for cut in cuts.separate(program, np.array([rng.uniform(0, width) for width in widths])):
            found += 1
            for point in product(*(range(width + 1) for width in widths)):
                total = sum(c * point[column] for c, column in zip(*cut[:2], strict=True))
                assert total <= cut.bound or np.dot(row.coefficients, point) > row.bound
    assert found


def test_numbers_that_floats_cannot_hold_are_left_to_sat():
    model = Model()
    x, y, z = (model.int_var(0, 3) for _ in range(3))
    model.add((2**60 + 1) * x + 2**60 * y + 3 * z == 2**61 + 4)
    assert answer(model) is None


def test_a_roster_with_a_term_for_fairness_matches_highs():
    """Its duals are integers, so its bound lands exactly on cutoffs, and its spread is a fraction."""
    nurses, days, model = 18, 28, Model()
    works = np.array([model.bool_var() for _ in range(nurses * days * 3)]).reshape(nurses, days, 3)
    model.add(shifts <= 1 for shifts in works.sum(2).ravel())
    model.add(late_and_early <= 1 for late_and_early in (works[:, :-1, 2] + works[:, 1:, 0]).ravel())
    model.add(staff == need for day in works.sum(0) for staff, need in zip(day, (4, 4, 3), strict=True))
    nights, costs = works[..., 2].sum(1), np.random.default_rng(1).integers(4, size=works.shape)
    linear = model.copy()
    most, least = linear.int_var(0, days), linear.int_var(0, days)
    linear.add([each <= most for each in nights], [each >= least for each in nights])
    model.minimize(
        10 * (model.apply("maximum", *nights) - model.apply("minimum", *nights)) + (costs * works).sum()
    )

    rows = np.zeros((len(linear.constraints), len(linear.domains)))
    for row, constraint in zip(rows, linear.constraints, strict=True):
        row[constraint.variables] = constraint.coefficients
    lower = [each.bound if each.relation == "==" else -np.inf for each in linear.constraints]
    optimum = milp(
        [*costs.ravel(), 10, -10],
        constraints=LinearConstraint(rows, lower, [each.bound for each in linear.constraints]),
        integrality=1,
        bounds=Bounds(0, [domain.high for domain in linear.domains]),
    )
    assert answer(model) == ("OPTIMAL", round(optimum.fun))
