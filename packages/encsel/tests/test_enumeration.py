import random

import pytest
from encsel_brute_force import random_model, solutions

import encsel
from combicore import Model
from combicore.csp.model import Output
from encsel.translate import views


@pytest.mark.parametrize("order_size", [4096, 3])
def test_random_models_give_each_solution_once(order_size, monkeypatch):
    monkeypatch.setattr(views, "_ORDER_SIZES", (order_size,))
    for seed in range(order_size, order_size + 120):
        rng = random.Random(seed)
        model, free, defined = random_model(rng)
        shown = rng.sample(free + [variable for variable, _ in defined], 3)
        model.outputs = {"shown": Output(shown)}
        model.objective = model.objective if seed % 2 else None
        found = list(solutions(model, free, defined))
        if model.objective and found:
            best = (max if model.objective.maximize else min)(map(model.objective.evaluate, found))
            found = [values for values in found if model.objective.evaluate(values) == best]
        result = encsel.solve_all(model)
        expected = sorted({tuple(values[variable] for variable in shown) for values in found})
        assert sorted(tuple(each["shown"]) for each in result.solutions) == expected, seed
        assert (result.count, result.stopped_by, result.status == "UNSAT") == (len(expected), None, not found)


def test_without_names_all_variables_count_even_unused_ones():
    model, seen = Model(), []
    model.add(model.int_var(0, 2) != model.int_var(0, 2))
    model.bool_var()
    assert encsel.solve_all(model, on_solution=seen.append).count == 12
    assert len({tuple(result.values) for result in seen}) == 12


@pytest.mark.parametrize(
    ("limits", "reason"), [({"solution_limit": 5}, "solutions"), ({"time_limit": 0.3}, "time")]
)
def test_a_list_that_is_cut_short_says_so(limits, reason):
    model = Model()
    model.int_var(0, 10**12, "x")
    result = encsel.solve_all(model, **limits)
    assert (result.stopped_by, len(result.solutions)) == (reason, limits.get("solution_limit", result.count))
