import random

import pytest
from encsel_brute_force import expected_answer, pigeons_placed, random_condition, random_model

import encsel
from combicore import InputError, Model
from encsel.translate import views


def answer_under(assumptions, model, free, defined):
    assumed = model.copy()
    assumed.add(*assumptions)
    return expected_answer(assumed, free, defined)


@pytest.mark.parametrize("order_size", [4096, 3])
def test_a_growing_model_under_assumptions_matches_brute_force(order_size, monkeypatch):
    monkeypatch.setattr(views, "_ORDER_SIZES", (order_size,))
    for seed in range(order_size, order_size + 70):
        rng = random.Random(seed)
        model, free, defined = random_model(rng)
        model.objective = None if seed % 3 else model.objective
        constraints, solver = model.constraints, encsel.Solver(model)
        model.constraints = constraints[: rng.randint(0, len(constraints))]
        solver.solve()
        solver.add(*constraints[len(model.constraints) :])
        for _ in range(2):
            assumptions = [random_condition(rng, free[:2], range(len(model.domains))) for _ in range(3)]
            result = solver.solve(assumptions)
            assert (result.status, result.objective) == answer_under(assumptions, model, free, defined), seed
            if result.status == "UNSAT":
                assert (
                    answer_under([assumptions[at] for at in result.core], model, free, defined)[0] == "UNSAT"
                )


def test_the_core_leaves_out_assumptions_that_do_not_matter():
    model = Model()
    x, y, flag = model.int_var(0, 9), model.int_var(0, 9), model.bool_var()
    solver = encsel.Solver(model)
    solver.add(x + y <= 10)
    assert solver.solve([flag, x >= 6, y - flag != 3, y >= 6]).core == (1, 3)
    assert solver.solve([flag, x >= 6])[flag] == 1
    solver.add(x + y >= 11)
    assert (solver.solve([flag]).status, solver.solve().core) == ("UNSAT", ())


def test_new_variables_do_not_collide_with_those_of_presolve():
    model = Model()
    x = model.int_var(0, 30)
    model.add(model.apply("modulo", x, 7) == 3)
    solver = encsel.Solver(model)
    solver.solve()
    y = model.int_var(100, 200)
    solver.add(model.apply("divide", y, 10) == x, y >= 179, y <= 185)
    assert (solver.solve()[x], solver.solve()[y]) == (17, 179)


def test_a_removed_constraint_no_longer_counts():
    model = Model()
    x = model.int_var(0, 9)
    model.add(x <= 3)
    solver = encsel.Solver(model)
    assert solver.solve([x == 7]).status == "UNSAT"
    model.constraints.pop()
    assert solver.solve([x == 7]).status == "SAT"


def test_it_is_usable_after_a_time_limit():
    solver = encsel.Solver(pigeons_placed(4))
    assert solver.solve(time_limit=0).status == "UNKNOWN"
    assert solver.solve().objective == 4


def test_an_integer_is_no_assumption():
    model = Model()
    with pytest.raises(InputError, match="Boolean"):
        encsel.Solver(model).solve([model.int_var(0, 5)])
