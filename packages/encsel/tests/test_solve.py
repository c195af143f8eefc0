import csv
import os
import random
import signal
import threading
from itertools import combinations, product

import pytest
from encsel_brute_force import expected_answer, random_model

import encsel
from combicore import InputError, Model, UnsupportedError
from encsel import pipeline
from encsel.encodings.formula import TooLarge
from encsel.search import cores, descent
from encsel.translate import functions, linear, views

ENCODINGS = ["auto", "tree", "mdd", "ggpw"]
SETTLED = ("SAT", "UNSAT", "OPTIMAL")


def check_random_models(seeds, encoding):
    for seed in seeds:
        model, free, defined = random_model(random.Random(seed))
        result = encsel.solve(model, encoding=encoding)
        assert (result.status, result.objective) == expected_answer(model, free, defined), seed


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_random_models_match_brute_force(encoding):
    check_random_models(range(250), encoding)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_random_models_with_binary_integers(encoding, monkeypatch):
    monkeypatch.setattr(views, "_ORDER_SIZES", (3,))
    monkeypatch.setattr(functions, "_FEW_CASES", 2)
    monkeypatch.setattr(functions, "_FEW_VALUES", 2)
    monkeypatch.setattr(linear, "_FEW_VALUES", 2)
    check_random_models(range(1000, 1150), encoding)


@pytest.mark.parametrize("encoding", ["tree", "ggpw"])
@pytest.mark.parametrize("idle", [cores.CoreSearch, descent.Descent])
def test_each_strategy_finds_the_optimum_alone(idle, encoding, monkeypatch):
    monkeypatch.setattr(idle, "step", lambda self: setattr(self.effort, "spent", float("inf")))
    rng = random.Random(1)
    for _ in range(25):
        model = Model()
        items = [model.bool_var() for _ in range(8)] + [model.int_var(-1, 2)]
        costs, sizes = ([rng.randint(-9, 40) for _ in items] for _ in range(2))
        model.add(sum(items[:3]) == 1, sum(items[3:6]) <= 1)
        model.add(sum(size * item for size, item in zip(sizes, items, strict=True)) >= sum(sizes) // 3)
        model.minimize(sum(cost * item for cost, item in zip(costs, items, strict=True)))
        cases = filter(model.is_solution, product(*(domain.values for domain in model.domains)))
        best = min(map(model.objective.evaluate, cases), default=None)
        assert encsel.solve(model, encoding=encoding).objective == best


def test_restarts_keep_the_optimum(monkeypatch):
    monkeypatch.setattr(pipeline, "_MIN_WIDTH_TO_RESTART", 0)
    monkeypatch.setattr(pipeline, "_NARROW_DOMAIN", 1)
    monkeypatch.setattr(descent, "_EASY_CONFLICTS", 0)
    check_random_models(range(2000, 2300), "auto")


def test_cores_finish_alone_when_the_objective_is_too_large_to_encode(monkeypatch):
    def refuse(self):
        raise TooLarge("the objective")

    monkeypatch.setattr(descent.Descent, "_build", refuse)
    result = encsel.solve(pigeons_placed(8))
    assert (result.status, result.objective) == ("OPTIMAL", 8)


def test_numbers_beyond_64_bits_stay_exact():
    model = Model()
    x, y = model.int_var(0, 10**30), model.int_var(0, 10**30)
    model.add(3 * x + 5 * y == 10**25 + 1, y >= 10**24, y <= 10**24 + 10)
    model.maximize(x)
    result = encsel.solve(model)
    least = next(value for value in range(10**24, 10**24 + 11) if (10**25 + 1 - 5 * value) % 3 == 0)
    assert (result.status, result[y]) == ("OPTIMAL", least)


def test_wide_product():
    model = Model()
    x, y = model.int_var(2, 10**5, "x"), model.int_var(2, 10**5, "y")
    model.add(model.apply("times", x, y) == 1009 * 9973, x <= y)
    assert encsel.solve(model).solution == {"x": 1009, "y": 9973}


def test_creeping_bounds_do_not_hang_presolve():
    model = Model()
    x, y = model.int_var(0, 10**15), model.int_var(0, 10**15)
    model.add(x < y, y < x)
    assert encsel.solve(model).status == "UNSAT"


def test_solving_leaves_the_model_as_it_was():
    model = Model()
    x = model.int_var(0, 9)
    model.add(model.apply("modulo", x, 4) == 3)
    model.maximize(x)
    before = repr((model.domains, model.constraints))
    assert encsel.solve(model).objective == 7
    assert repr((model.domains, model.constraints)) == before


def pigeons_placed(holes):
    """Easy to satisfy and far too hard to prove optimal."""
    model = Model()
    places = [[model.bool_var() for _ in range(holes)] for _ in range(holes + 1)]
    for hole in zip(*places, strict=True):
        model.add(*(first + second <= 1 for first, second in combinations(hole, 2)))
    model.maximize(sum(model.reify(sum(row) >= 1) for row in places))
    return model


def test_time_limit_keeps_the_best_solution():
    model = pigeons_placed(20)
    result = encsel.solve(model, time_limit=2)
    assert result.status == "FEASIBLE"
    assert model.is_solution(result.values)


def test_no_time_gives_unknown():
    assert encsel.solve(pigeons_placed(3), time_limit=0).status == "UNKNOWN"


def test_ctrl_c_keeps_the_best_solution(monkeypatch):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    step = cores.CoreSearch.step
    alarm = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))

    def step_with_alarm(self):
        if alarm.ident is None:
            alarm.start()
        step(self)

    encsel.solve(pigeons_placed(3))  # so that the signal does not land in the compiler
    monkeypatch.setattr(cores.CoreSearch, "step", step_with_alarm)
    result = encsel.solve(pigeons_placed(20), time_limit=60)
    assert (result.status, result.interrupted) == ("FEASIBLE", True)


def test_a_wrong_solution_is_never_reported(monkeypatch):
    model = Model()
    model.add(model.int_var(0, 5) + model.int_var(0, 5) >= 3)
    monkeypatch.setattr(views.Views, "values_in", lambda self, model: [0, 0])
    with pytest.raises(RuntimeError, match="wrong solution"):
        encsel.solve(model)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"threads": 2}, UnsupportedError, "more than one thread"),
        ({"encoding": "tree_gmto"}, UnsupportedError, "gmto is not supported yet"),
        ({"encoding": "magic"}, InputError, "no encoding named 'magic'"),
        ({"time_limit": -1}, InputError, "time limit"),
    ],
)
def test_options_are_refused_by_name(options, error, message):
    with pytest.raises(error, match=message):
        encsel.solve(Model(), **options)


def test_first_easy_instance_of_each_public_class(combi_data):
    folder = combi_data / "encsel" / "instances"
    with (folder / "answers.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if float(row["cpsat_seconds"] or 0) < 0.1]
    settled = 0
    for row in {row["class"]: row for row in reversed(rows) if row["status"] in SETTLED}.values():
        result = encsel.solve(folder / row["file"], time_limit=1)
        if result.status in SETTLED:
            settled += 1
            assert (result.status, str(result.objective or 0)) == (row["status"], row["objective"] or "0")
    assert settled
