import csv
import os
import random
import signal
import threading
from collections import Counter
from itertools import combinations, permutations, product
from types import SimpleNamespace

import psutil
import pytest
from encsel_brute_force import expected_answer, pigeons_placed, random_linear_model, random_model

import encsel
from combicore import InputError, Model
from encsel.encodings.configuration import NAMES
from encsel.encodings.formula import TooLarge
from encsel.search import cores, descent, worker
from encsel.translate import functions, linear, views

ENCODINGS = ["auto", *NAMES]
SETTLED = ("SAT", "UNSAT", "OPTIMAL")


def refuse(strategy):
    raise TooLarge("the objective")


def check_random_models(seeds, encoding, make=random_model, **options):
    for seed in seeds:
        model, free, defined = make(random.Random(seed))
        result = encsel.solve(model, encoding=encoding, **options)
        assert (result.status, result.objective) == expected_answer(model, free, defined), seed


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_random_models_match_brute_force(encoding):
    first = 200 * ENCODINGS.index(encoding)
    check_random_models(range(first, first + 200), encoding)


def test_each_of_the_81_configurations_encodes_each_kind_of_sum_its_own_way():
    model = Model()
    flags, amounts = [model.bool_var() for _ in range(5)], [model.int_var(0, 3) for _ in range(4)]
    first = 3 * flags[0] + 4 * flags[1] + 5 * flags[2] + 6 * flags[3] + 8 * flags[4]
    second = 2 * amounts[0] + 3 * amounts[1] + 5 * amounts[2] + 7 * amounts[3]
    model.add(first <= 16, second <= 29)
    model.maximize(first + second)
    assert len(set(encsel.CONFIGURATIONS)) == 81
    for name in encsel.CONFIGURATIONS:
        result = encsel.solve(model, encoding=name)
        assert (result.objective, result.encodings) == (45, Counter(name.split("_")))


@pytest.mark.parametrize("threads", [2, 4])
def test_threads_agree_with_brute_force(threads):
    check_random_models(range(3000, 3040), "auto", threads=threads)
    check_random_models(range(20), "mdd", random_linear_model, threads=threads)


def test_a_thread_that_finishes_stops_the_others(monkeypatch):
    run = worker.Worker.run

    def idle_on_the_main_thread(self, *arguments):
        self.is_searching.set()
        while threading.current_thread() is threading.main_thread():
            self._deadline.check()
        run(self, *arguments)

    monkeypatch.setattr(worker.Worker, "run", idle_on_the_main_thread)
    assert encsel.solve(pigeons_placed(3), threads=2).objective == 3


def test_groups_that_only_clauses_imply_shrink_a_sum():
    def size(is_exclusive):
        model = Model()
        rows = [[model.bool_var() for _ in range(6)] for _ in range(8)]
        for first, second in (pair for row in rows for pair in combinations(row, 2)):
            model.add(first + second <= 1 + (not is_exclusive))
        model.add(sum((3 + 2 * j + i) * x for i, row in enumerate(rows) for j, x in enumerate(row)) <= 60)
        return encsel.solve(model, encoding="mdd").variables

    assert size(is_exclusive=True) < size(is_exclusive=False) / 4


def test_pairs_of_disequalities_are_seen_as_one_pigeonhole():
    model = Model()
    model.add_all_different([model.int_var(1, 30) for _ in range(31)])
    assert encsel.solve(model).status == "UNSAT"


def test_overlapping_all_different_constraints_keep_their_solutions():
    model = Model()
    cells = [model.int_var(1, 4, name) for name in "abcde"]
    model.add_all_different(cells[:4])
    model.add_all_different(cells[2:])
    expected = [(*p, e) for p in permutations(range(1, 5)) for e in sorted(p[:2])]
    assert sorted(tuple(each.values()) for each in encsel.solve_all(model).solutions) == expected


def test_each_reported_solution_is_better_than_the_last():
    model, seen = pigeons_placed(5), []
    result = encsel.solve(model, on_solution=seen.append)
    assert all(model.is_solution(each.values) and each.status == "FEASIBLE" for each in seen)
    assert [each.objective for each in seen] == sorted({each.objective for each in seen} | {result.bound})


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_random_models_with_binary_integers(encoding, monkeypatch):
    monkeypatch.setattr(views, "_ORDER_SIZES", (3,))
    monkeypatch.setattr(functions, "_FEW_CASES", 2)
    monkeypatch.setattr(functions, "_FEW_VALUES", 2)
    monkeypatch.setattr(linear, "_FEW_VALUES", 2)
    check_random_models(range(first := 5000 + 100 * ENCODINGS.index(encoding), first + 100), encoding)


@pytest.mark.parametrize("encoding", ["tree", "ggpw"])
@pytest.mark.parametrize("idle", [cores.CoreSearch, descent.Descent])
def test_each_strategy_finds_the_optimum_alone(idle, encoding, monkeypatch):
    monkeypatch.setattr(idle, "step", refuse)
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
    monkeypatch.setattr(worker, "_MIN_WIDTH_TO_RESTART", 0)
    monkeypatch.setattr(worker, "_NARROW_DOMAIN", 1)
    monkeypatch.setattr(descent, "_EASY_CONFLICTS", 0)
    check_random_models(range(2000, 2300), "auto")


def test_cores_finish_alone_when_the_objective_is_too_large_to_encode(monkeypatch):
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


def test_time_limit_keeps_the_best_solution():
    model = pigeons_placed(20)
    result = encsel.solve(model, time_limit=1)
    assert (result.status, result.stopped_by) == ("FEASIBLE", "time")
    assert model.is_solution(result.values)
    assert result.objective <= 20 <= result.bound


def test_memory_limit_keeps_the_best_solution(monkeypatch):
    usage = SimpleNamespace(rss=0)
    monkeypatch.setattr(psutil.Process, "memory_info", lambda self: usage)
    result = encsel.solve(
        pigeons_placed(20), memory_limit=1, on_solution=lambda _: setattr(usage, "rss", 2**21)
    )
    assert (result.status, result.stopped_by) == ("FEASIBLE", "memory")


def test_no_time_gives_unknown():
    assert encsel.solve(pigeons_placed(3), time_limit=0).status == "UNKNOWN"


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_keeps_the_best_solution(threads, monkeypatch):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    step = cores.CoreSearch.step
    alarm = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))

    def step_with_alarm(self):
        if alarm.ident is None and threading.current_thread() is threading.main_thread():
            alarm.start()
        step(self)

    encsel.solve(pigeons_placed(3))  # so that the signal does not land in the compiler
    monkeypatch.setattr(cores.CoreSearch, "step", step_with_alarm)
    result = encsel.solve(pigeons_placed(20), time_limit=60, threads=threads)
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
        ({"threads": 0}, InputError, "threads"),
        ({"memory_limit": 0}, InputError, "memory limit"),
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
        result = encsel.solve(folder / row["file"], time_limit=0.3)
        if result.status in SETTLED:
            settled += 1
            assert (result.status, str(result.objective or 0)) == (row["status"], row["objective"] or "0")
    assert settled
