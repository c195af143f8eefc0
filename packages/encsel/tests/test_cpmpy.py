"""Against CPMpy's own evaluation of its expressions, over all assignments."""

from itertools import product

import pytest

cp = pytest.importorskip("cpmpy", reason="needs the cpmpy extra")

from encsel.cpmpy import CPM_encsel  # noqa: E402

CONSTRAINTS = {
    "linear": lambda x, y, z, b: 2 * x - (y - z) + -z + b < 3 * ~b,
    "logic": lambda x, y, z, b: (b.implies(x > y) & ~((z == 1) | (x == 0))) | (b ^ (y != z)),
    "equivalence": lambda x, y, z, b: (b == (x <= y)) & ((x > 0) != (z > 0)),
    "counted comparisons": lambda x, y, z, b: cp.sum([x > 0, y == z, ~b]) >= 2,
    "product": lambda x, y, z, b: x * y + b * z == z**2,
    "division": lambda x, y, z, b: x // y + x % z == b,
    "partial and nested": lambda x, y, z, b: b == (x // y == cp.cpm_array([1, z, -1])[x]),
    "extremes": lambda x, y, z, b: cp.max([x, y, 1]) - cp.min([y, z]) == abs(x - z),
    "element": lambda x, y, z, b: cp.cpm_array([y, 2, z])[x] == z,
    "all different": lambda x, y, z, b: b | ~cp.AllDifferent(x, y, z + 1),
    "table": lambda x, y, z, b: (
        cp.Table([x, y, z], [[1, 2, 0], [-1, -1, 2]]) | (cp.Count([x, y, z], 1) == 2 + b)
    ),
    "constants": lambda x, y, z, b: (cp.BoolVal(False) | b) & (cp.NValue([x, y, z]) + cp.BoolVal(True) == 3),
}


def variables():
    return [*cp.intvar(-2, 2, shape=3), cp.boolvar()]


def brute_force(constraint, each):
    for case in product(*(range(v.lb, v.ub + 1) for v in each)):
        for variable, value in zip(each, case, strict=True):
            variable._value = bool(value) if variable.is_bool() else value
        if cp.expressions.utils.argval(constraint):
            yield case


@pytest.mark.parametrize("name", CONSTRAINTS)
def test_all_solutions_and_optima(name):
    x, y, z, _ = each = variables()
    constraint, found = CONSTRAINTS[name](*each), []
    expected = list(brute_force(constraint, each))
    model = cp.Model(constraint, cp.sum(each) <= 9)
    model.solveAll(solver="encsel", display=lambda: found.append(tuple(v.value() for v in each)))
    assert sorted(found) == expected
    model.maximize(cp.max([x, y]) * 2 - z * y + cp.Count([x, y, z], 0))
    assert model.solve(solver="encsel", time_limit=30)
    best = max(2 * max(c[:2]) - c[2] * c[1] + c[:3].count(0) for c in expected)
    assert (model.objective_value(), model.objective_.value(), model.status().exitstatus.name) == (
        best,
        best,
        "OPTIMAL",
    )


def test_assumptions_cores_and_further_constraints():
    x, y, _, idle = variables()
    high, low = cp.boolvar(2)
    solver = CPM_encsel(cp.Model(high.implies(x + y >= 3), (~low).implies(x < 0)))
    assert not solver.solve(assumptions=[idle, high, ~low])
    assert ({str(each) for each in solver.get_core()}, x.value()) == ({str(high), str(~low)}, None)
    solver += x != 2
    assert solver.solve(assumptions=[high], encoding="mdd")
    assert (x.value(), y.value(), low.value()) == (1, 2, True)


def test_a_tool_that_takes_a_solver_by_name():
    from cpmpy.tools.explain import mus

    x, y, z, _ = variables()
    assert len(mus([x < y, z > 0, y < x], solver="encsel")) == 2
