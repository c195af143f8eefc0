import json
import operator
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from combicore import Domain, InputError, Model
from combicore.csp.constraints import OPERATIONS, Clause, Member, Operator
from combicore.csp.records import model_from_record, model_to_record

small_sets = st.sets(st.integers(-6, 6))


@given(small_sets, small_sets, st.integers(-7, 7), st.integers(-7, 7))
def test_domains_behave_as_sets(first, second, low, high):
    domain = Domain.of(first)
    assert (domain.size, {value for value in range(-8, 9) if value in domain}) == (len(first), first)
    assert list((domain & Domain.of(second)).values) == sorted(first & second)
    assert list(domain.between(low, high).values) == sorted(first & set(range(low, high + 1)))


@pytest.mark.parametrize(
    "compare", [operator.le, operator.lt, operator.ge, operator.gt, operator.eq, operator.ne]
)
def test_expressions_mean_what_python_computes(compare):
    model = Model()
    x, y = model.int_var(-3, 3), model.int_var(-3, 3)
    constraint = compare(2 * (x - y) + np.int64(3) * y - 1, 4 - x * 3)
    for a, b in product(range(-3, 4), repeat=2):
        assert constraint.holds([a, b]) == compare(2 * (a - b) + 3 * b - 1, 4 - a * 3)


def test_a_long_sum_needs_no_deep_recursion():
    model = Model()
    assert len((sum(model.bool_var() for _ in range(20_000)) <= 5).variables) == 20_000


@pytest.mark.parametrize("name", list(Operator))
def test_a_function_can_take_each_of_its_values(name):
    model = Model()
    count = 1 if name == "absolute" else 2
    result = model.apply(name, *(model.int_var(-3, 2) for _ in range(count)))
    for case in product(range(-3, 3), repeat=count):
        value = OPERATIONS[name](*case)
        assert model.is_solution([*case, value or 0]) == (value is not None)
    assert result.index == count


def test_division_rounds_towards_zero():
    cases = [(7, 2), (-7, 2), (7, -2), (-7, -2)]
    assert [OPERATIONS[Operator.DIVIDE](*case) for case in cases] == [3, -3, -3, 3]
    assert [OPERATIONS[Operator.MODULO](*case) for case in cases] == [1, -1, 1, -1]


def test_the_checker_names_what_is_broken():
    model = Model()
    x, flag = model.int_var_in([1, 5], "x"), model.bool_var("flag")
    model.reify(Member(x.index, Domain(4, 9)))
    model.add(Clause([~flag.index]))
    model.maximize(2 * x + 1)
    assert model.is_solution([5, 0, 1])
    assert (model.objective.evaluate([5, 0, 1]), model.named([5, 0, 1])) == (11, {"x": 5, "flag": False})
    starts = [text[:12] for text in model.violations([3, 1, 1])]
    assert starts == ["variable 0 i", "constraint 0", "constraint 1"]


def test_the_checker_does_not_overflow():
    model = Model()
    model.add(4 * model.int_var(0, 2**62) <= 0)
    assert not model.is_solution(np.array([2**62]))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda model, x: model.add(0 <= x <= 5), "no truth value"),
        (lambda model, x: x * x, "not linear"),
        (lambda model, x: x <= 0.5, "expected an integer"),
        (lambda model, x: model.add("x <= 1"), "expected a constraint"),
        (lambda model, x: model.add(Clause([x.index])), "must be a Boolean"),
        (lambda model, x: Model().add(x <= 1), "does not belong"),
        (lambda model, x: model.int_var(2, 1), "at least one value"),
        (lambda model, x: model.bool_var("x"), "already a variable"),
        (lambda model, x: model.apply("times", x), "does not take 1"),
        (lambda model, x: model.is_solution([]), "0 values for 1"),
    ],
)
def test_mistakes_are_named(mistake, message):
    model = Model()
    with pytest.raises(InputError, match=message):
        mistake(model, model.int_var(0, 9, "x"))


def test_a_model_survives_json_and_a_copy_grows_alone():
    model = Model()
    x, y = model.int_var(0, 10**30, "x"), model.int_var_in([2, 3, 7], "y")
    model.add(
        Member(y.index, Domain.of([2, 7])), Clause([~model.reify(x != y).index, model.bool_var("b").index])
    )
    model.maximize(model.apply("times", x, y) + 4)
    loaded = model_from_record(json.loads(json.dumps(model_to_record(model))))
    assert vars(loaded) == vars(model)
    twin = model.copy()
    twin.add(twin.int_var(0, 1, "z") <= x)
    assert (vars(loaded), twin.named_variables()) == (vars(model), [0, 1, 3, 5])


def test_conditions_mean_what_python_says():
    model = Model()
    x, y, flag = model.int_var(0, 3), model.int_var(0, 3), model.bool_var()
    model.add([x + y >= 1, x != 3], (each <= 3 for each in (x, y)), sum([]) <= 1)
    model.add_any(x == y, [flag, False])
    model.add_implication(x >= 2, y <= 1, flag)
    allowed = {
        values[:3] for values in product(*(d.values for d in model.domains)) if model.is_solution(values)
    }
    assert allowed == {
        (x, y, flag)
        for x, y, flag in product(range(4), range(4), range(2))
        if x + y >= 1 and x != 3 and (x == y or flag) and (x < 2 or (y <= 1 and flag))
    }
    for wrong in (x, "x", [[flag]]):
        with pytest.raises(InputError):
            model.add(wrong)
