import itertools
import math
import random

import numpy as np
import pytest
from dplastar_asking import LISTS, close, probabilities

import dplastar
from combicore import InputError, LimitError

LONG = 100_000


def test_a_contradiction_has_probability_zero():
    text = "0.2::a. 0.6::c. q :- (\\+c, c), a. query(q)."
    assert probabilities(text) == probabilities(text, top_k=1) == {"q": 0}


def test_a_thousand_observations_do_not_underflow():
    text = "0.3::hot. 0.01::seen(N) :- between(1, 1000, N). evidence(seen(N)) :- between(1, 1000, N)."
    assert probabilities(text, "hot") == close({"hot": 0.3})


def test_a_long_hmm_matches_the_forward_algorithm():
    seen = np.random.default_rng(0).integers(0, 2, 2000)
    text = """0.5::wet(0). 0.7::wet(T) :- T > 0, S is T - 1, wet(S).
        0.2::wet(T) :- T > 0, S is T - 1, \\+ wet(S).
        0.9::coat(T) :- wet(T). 0.3::coat(T) :- \\+ wet(T)."""
    belief = np.array([0.5, 0.5])
    for coat in seen:
        posterior = belief * (np.array([0.3, 0.9]) if coat else np.array([0.7, 0.1]))
        belief = posterior / posterior.sum() @ [[0.8, 0.2], [0.3, 0.7]]
    evidence = {f"coat({time})": bool(coat) for time, coat in enumerate(seen)}
    assert probabilities(text, "wet(2000)", evidence) == close({"wet(2000)": belief[1]})


@pytest.mark.parametrize("recursion", ["knows(X, Z), knows(Z, Y)", "met(X, Z), knows(Z, Y)"])
def test_a_dense_transitive_relation_gets_bounds(recursion):
    rng = random.Random(0)
    pairs = [pair for pair in itertools.permutations(range(36), 2) if rng.random() < 0.2]
    text = "".join(f"0.15::met({a}, {b})." for a, b in pairs)
    text += f"knows(X, Y) :- met(X, Y). knows(X, Y) :- {recursion}."
    program = dplastar.Program(text, limits=dplastar.Limits(compile_steps=10**7, search_steps=3 * 10**6))
    [answer] = program.query("knows(0, 1)")
    estimate = np.mean([world["knows(0,1)"] for world in program.sample(300, "knows(0, 1)", seed=0)])
    assert not answer.exact
    assert "compile steps" in answer.note
    assert 0 < answer.lower < estimate < answer.upper
    with pytest.raises(LimitError):
        program.query("knows(0, 1)", exact=True)


@pytest.mark.parametrize("options", [{}, {"top_k": 1}])
def test_an_endless_derivation_names_its_predicate(options):
    with pytest.raises(LimitError, match=r"depth.*p/1"):
        probabilities("p(X) :- p(s(X)). query(p(0)).", **options)


@pytest.mark.parametrize("limits", [{"steps": 100_000}, {"memory_mb": 5}])
def test_an_exploding_grounding_names_its_predicate(limits):
    program = dplastar.Program("n(0). n(Y) :- n(X), Y is X + 1.", limits=dplastar.Limits(**limits))
    with pytest.raises(LimitError, match=r"limit.*n/1"):
        program.query("n(_)")


def test_an_infinite_program_gets_tight_bounds():
    text = "0.5::stop(_). ends(N) :- stop(N), N mod 2 =:= 0. ends(N) :- \\+ stop(N), M is N + 1, ends(M)."
    [answer] = dplastar.Program(text, limits=dplastar.Limits(depth=1000)).query("ends(0)")
    assert not answer.exact
    assert 2 / 3 - 1e-8 < answer.lower <= 2 / 3 <= answer.upper < 2 / 3 + 1e-8


@pytest.mark.parametrize("options", [{}, {"top_k": 2}])
def test_long_lists_and_deep_recursion(options):
    text = f"""{LISTS} items({list(range(LONG))}).
        size([], 0). size([_|T], N) :- size(T, M), N is M + 1.
        has(X, [X|_]). has(X, [_|T]) :- has(X, T).
        q(N, S, Last) :- items(L), size(L, N), reverse(L, R), findall(X, has(X, R), F),
            sum_list(F, S), append(F, [end], A), maplist(=, A, B), last(B, Last)."""
    assert probabilities(text, "q(_, _, _)", **options) == {f"q({LONG},{sum(range(LONG))},end)": 1}


def test_a_deep_chain_of_choices():
    text = "up(0). 0.99999::up(N) :- N > 0, M is N - 1, up(M)."
    assert probabilities(text, f"up({LONG})") == close({f"up({LONG})": 0.99999**LONG})


def test_deeply_nested_terms_are_read_and_printed():
    term = "s(" * LONG + "z" + ")" * LONG
    assert probabilities(f"n({term}). query(n(_)).") == {f"n({term})": 1}


def test_huge_integers_and_terms_are_refused():
    with pytest.raises(LimitError, match="bits"):
        probabilities("q :- X is 9 ** (9 ** 9).", "q", exact=True)


GRAPH = "0.9::e(a, b). 0.2::e(b, d). 0.5::e(a, c). 0.8::e(c, d). p(d). p(X) :- e(X, Y), p(Y)."


def test_a_search_stops_at_the_gap():
    [answer] = dplastar.Program(GRAPH).query("p(a)", gap=0.2)
    assert not answer.exact
    assert answer.upper - 0.2 <= answer.lower <= 1 - 0.6 * 0.82 + 1e-12 < answer.upper


def test_a_search_stops_at_the_time_limit():
    text = "0.5::a(_). p(N) :- a(N). p(N) :- between(1, 3, K), M is 3 * N + K, a(M), p(M)."
    [answer] = dplastar.Program(text).query("p(0)", seconds=0.3)
    assert not answer.exact
    assert answer.upper == 1


def test_a_heuristic_steers_the_search():
    asked = []

    def estimate(goal):
        asked.append(str(goal))
        return 1e-3 if goal.args == ("c",) else 1.0

    [proof] = dplastar.Program(GRAPH).explain(
        "p(a)", top_k=1, heuristic=dplastar.Heuristic(["p/1"], estimate)
    )
    assert proof.probability == pytest.approx(0.9 * 0.2)
    assert sorted(asked) == ["p(a)", "p(b)", "p(c)", "p(d)"]


@pytest.mark.parametrize(
    "options",
    [{"top_k": 0}, {"seconds": math.nan}, {"gap": 2}, {"heuristic": "best"}, {"exact": True, "top_k": 1}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        dplastar.Program(GRAPH).query("p(a)", **options)
