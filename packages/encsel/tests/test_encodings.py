import operator
import random
from bisect import bisect_right
from itertools import accumulate, pairwise, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pysat.formula import IDPool
from pysat.solvers import Solver

from combicore import CNF, InputError
from encsel import encode_linear
from encsel.encodings.counters import count_literals
from encsel.encodings.formula import Formula, TooLarge
from encsel.encodings.mutexes import MutexGraph
from encsel.encodings.normal_form import Group, Inequality, normalise
from encsel.encodings.sums import ENCODINGS

NAMES = ["auto", *ENCODINGS]
COMPARE = {"<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt, "==": operator.eq}
COMPARE["!="] = operator.ne


def solver_for(*cnfs):
    solver = Solver("glucose42")
    for cnf in cnfs:
        solver.append_formula(cnf.to_lists())
    return solver


def assignments(count):
    return product(*((-variable, variable) for variable in range(1, count + 1)))


def assert_exact(literals, weights, comparison, bound, encoding):
    with solver_for(encode_linear(literals, weights, comparison, bound, encoding)) as solver:
        for case in assignments(max(map(abs, literals), default=0)):
            total = sum(weight for literal, weight in zip(literals, weights, strict=True) if literal in case)
            assert solver.solve(case) == COMPARE[comparison](total, bound), case


@pytest.mark.parametrize("encoding", NAMES)
@settings(max_examples=100)
@given(
    terms=st.lists(st.tuples(st.integers(-7, 7).filter(bool), st.integers(-20, 20)), max_size=9),
    comparison=st.sampled_from(list(COMPARE)),
    bound=st.integers(-30, 40),
)
def test_encode_linear_matches_brute_force(encoding, terms, comparison, bound):
    assert_exact([t[0] for t in terms], [t[1] for t in terms], comparison, bound, encoding)


@pytest.mark.parametrize("encoding", NAMES)
@pytest.mark.parametrize("bits", [1, 4, 40, 62, 260])
def test_tight_bounds_with_weights_of_any_size(encoding, bits):
    rng = random.Random(bits)
    weights = [rng.getrandbits(bits) + 1 for _ in range(8)]
    for comparison in COMPARE:
        assert_exact(range(1, 9), weights, comparison, sum(rng.sample(weights, 4)), encoding)


@pytest.mark.parametrize("encoding", NAMES)
@pytest.mark.parametrize(
    ("weights", "comparison", "bound"),
    [([-2], "<=", -1), ([1, 1, 1], "==", 10), ([1], ">=", 0), ([2, 2], "<=", 3), ([1] * 9, "==", 1)],
)
def test_cases_reported_against_other_encoders(encoding, weights, comparison, bound):
    assert_exact(range(1, len(weights) + 1), weights, comparison, bound, encoding)


@pytest.mark.parametrize("encoding", NAMES)
def test_seventy_threes_and_ten_fours(encoding):
    with solver_for(encode_linear(range(1, 81), [3] * 70 + [4] * 10, ">=", 136, encoding)) as solver:
        fours = list(range(71, 81))
        for threes, is_enough in ((32, True), (31, False)):
            assert solver.solve([v if v <= threes else -v for v in range(1, 71)] + fours) == is_enough


@pytest.mark.parametrize("encoding", NAMES)
def test_constraints_that_share_a_pool_share_no_new_variable(encoding):
    pool = IDPool(occupied=[[20, 30]])
    literals = [pool.id(name) for name in "abcdef"]
    first = encode_linear(literals, [3, 4, 5, 6, 7, 8], "<=", 15, encoding, pool)
    later = pool.id("later")
    second = encode_linear(literals, [8, 7, 6, 5, 4, 3], ">=", 15, encoding, pool)
    new_in_first, new_in_second = (set(abs(cnf.literals)) - set(literals) for cnf in (first, second))
    assert max(new_in_first) < later < min(new_in_second)
    assert not new_in_first & set(range(20, 31))
    with solver_for(first, second) as solver:
        assert solver.solve([1, 2, 3, -4, -5, -6])


def random_groups(rng, formula, ladder_share=0.5):
    groups = []
    for _ in range(rng.randint(2, 5)):
        is_ladder, size = rng.random() < ladder_share, rng.randint(1, 3)
        weights = (rng.sample if is_ladder else rng.choices)(range(1, 14), k=size)
        groups.append(Group(sorted(weights), formula.fresh_range(size), is_ladder or size == 1))
    return groups


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_groups_and_ladders_match_brute_force(encoding):
    rng = random.Random(0)
    for _ in range(60):
        formula = Formula()
        guard, groups = formula.fresh(), random_groups(rng, formula)
        bound = rng.randint(0, 30)
        if inequality := normalise(formula, Inequality(groups, bound, guard)):
            ENCODINGS[encoding](formula, inequality, 10**6)
        with solver_for(*formula.take()) as solver:
            for choices in product(*(range(-1, len(group.weights)) for group in groups)):
                case = [
                    literal if at == chosen or (group.is_ladder and at < chosen) else -literal
                    for group, chosen in zip(groups, choices, strict=True)
                    for at, literal in enumerate(group.literals)
                ]
                total = sum(
                    g.weights[chosen] for g, chosen in zip(groups, choices, strict=True) if chosen >= 0
                )
                assert solver.solve([guard, *case]) == (total <= bound)
                assert solver.solve([-guard, *case])


def partial_assignments(encoding, ladder_share):
    """A solver for a random sum, literals to assume, the room they leave, and the other groups."""
    rng = random.Random(0)
    for _ in range(150):
        formula = Formula()
        groups, bound = random_groups(rng, formula, ladder_share), rng.randint(13, 30)
        if inequality := normalise(formula, Inequality(groups, bound)):
            ENCODINGS[encoding](formula, inequality, 10**6)
        for lower, upper in (
            pair for group in groups if group.is_ladder for pair in pairwise(group.literals)
        ):
            formula.add(-upper, lower)
        settled, assumed = rng.sample(groups, rng.randint(1, len(groups))), []
        for group in settled:
            at = rng.randrange(len(group.weights))
            assumed += group.literals[0 if group.is_ladder else at : at + 1]
            bound -= group.weights[at]
        with solver_for(*formula.take()) as solver:
            yield solver, assumed, bound, [group for group in groups if group not in settled]


@pytest.mark.parametrize(
    ("encoding", "ladder_share"),
    [*((name, 0.5) for name in ("tree", "mdd", "gswc", "ggtd", "ggt", "rggt")), ("glpw", 0)],
)
def test_propagation_rules_out_every_literal_that_no_longer_fits(encoding, ladder_share):
    for solver, assumed, room, open_groups in partial_assignments(encoding, ladder_share):
        is_consistent, implied = solver.propagate(assumed)
        assert is_consistent == (room >= 0)
        for group in open_groups if is_consistent else ():
            assert {-x for w, x in zip(*group[:2], strict=True) if w > room} <= set(implied)


def test_ggpw_propagates_to_a_conflict_once_the_bound_is_passed():
    for solver, assumed, room, _ in partial_assignments("ggpw", 0):
        assert solver.propagate(assumed)[0] == (room >= 0)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_long_sums_hold_at_their_bound(encoding):
    rng = random.Random(2)
    weights = rng.choices([2, 3, 6, 10, 15], k=70)
    with solver_for(encode_linear(range(1, 71), weights, "<=", 230, encoding)) as solver:
        for _ in range(10):
            order = rng.sample(range(1, 71), 70)
            fitting = bisect_right(list(accumulate(weights[v - 1] for v in order)), 230)
            assert solver.solve(order[:fitting] + [-v for v in order[fitting:]])
            assert not solver.solve(order[: fitting + 1] + [-v for v in order[fitting + 1 :]])


def test_reduction_makes_the_totalizer_smaller():
    arguments = range(1, 9), [20, 30, 41, 52, 63, 70, 1, 2], "<=", 139
    assert encode_linear(*arguments, "rggt").num_clauses < encode_linear(*arguments, "ggt").num_clauses


@pytest.mark.parametrize("encoding", NAMES)
@pytest.mark.parametrize("comparison", COMPARE)
def test_amo_groups_are_enforced_and_keep_the_meaning(encoding, comparison):
    weights, groups = [3, -4, 5, 6, 7, 8, -2], [[1, 2, -3], [4, 5, 6]]
    with solver_for(
        encode_linear(range(1, 8), weights, comparison, 9, encoding, amo_groups=groups)
    ) as solver:
        for case in assignments(7):
            total = sum(weight for weight, literal in zip(weights, case, strict=True) if literal > 0)
            is_exclusive = all(len(set(group) & set(case)) <= 1 for group in groups)
            assert solver.solve(case) == (is_exclusive and COMPARE[comparison](total, 9))


def test_amo_groups_shrink_the_formula():
    arguments = range(1, 61), [1 + v % 11 for v in range(60)], "<=", 40, "mdd"
    groups = [range(first, first + 10) for first in range(1, 61, 10)]
    assert encode_linear(*arguments, amo_groups=groups).num_vars < encode_linear(*arguments).num_vars / 4


def test_mutexes_are_found_by_propagation():
    # 1, 2 and 3 exclude each other through 7 and 8, and 4 excludes only 1.
    clauses = [[-1, 7], [-1, 8], [-7, -8, -2], [-2, -7], [-3, -7], [-2, -3], [-4, -1], [5, 6]]
    graph = MutexGraph([CNF.from_lists(clauses)], 8)
    assert graph.cliques([1, 2, 3, 4, 5, 6]) == [[1, 2, 3]]
    assert graph.cliques([-5, -6, 4, 99]) == [[-5, -6]]


@pytest.mark.parametrize(("inputs", "cap"), [(5, 5), (130, 130), (301, 170)])
def test_counters_count(inputs, cap):
    formula, rng = Formula(inputs), random.Random(0)
    outputs = count_literals(formula, range(1, inputs + 1), cap)
    with solver_for(*formula.take()) as solver:
        for count in range(1, cap):
            chosen = set(rng.sample(range(1, inputs + 1), count))
            case = [v if v in chosen else -v for v in range(1, inputs + 1)]
            assert solver.solve([*case, -outputs[count]])
            assert not solver.solve([*case, -outputs[count - 1]])


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_an_encoding_past_its_limit_leaves_no_trace(encoding):
    formula = Formula(40)
    groups = [Group([1000 + 37 * v], [v]) for v in range(1, 41)]
    with pytest.raises(TooLarge):
        ENCODINGS[encoding](formula, Inequality(groups, 30000), 100)
    assert (formula.num_vars, formula.take()) == (40, [])


def test_a_sum_too_long_for_a_watchdog_is_added_up_in_digits():
    weights = random.Random(0).choices(range(1, 10**6), k=3000)
    arguments = range(1, 3001), weights, "<=", sum(weights) // 3
    assert encode_linear(*arguments, "mdd") == encode_linear(*arguments, "gmto")


def test_a_constraint_larger_than_the_buffer():
    cnf = encode_linear(range(1, 2401), [1] * 2400, "<=", 1200, "tree")
    assert len(cnf.literals) > 2**22
    assert cnf.literals.all()
    assert cnf.is_satisfied_by([-v for v in range(1, cnf.num_vars + 1)])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2], [1], "<=", 1), "1 weights for 2 literals"),
        (([0], [1], "<=", 1), "0 is not a literal"),
        (([1], [0.5], "<=", 1), "expected an integer"),
        (([1], [1], "=<", 1), "comparison must be"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        encode_linear(*arguments)
