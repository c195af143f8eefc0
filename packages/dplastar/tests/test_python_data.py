"""Facts and names that come from Python, and results that go back to it."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dplastar
from combicore import InputError
from dplastar import Program, String, Term, Var

REACH = "reach(A, B) :- knows(A, B). reach(A, B) :- knows(A, C), reach(C, B)."


def test_facts_answer_as_the_same_clauses_do():
    facts = [(0.8, Term("knows", "O'Brien", np.int64(7))), (np.float32(0.5), Term("knows", 7, ["a", 1.5]))]
    given, written = (
        Program(REACH, facts=facts),
        Program(f"{REACH} 0.8::knows('O''Brien', 7). 0.5::knows(7, [a, 1.5])."),
    )
    query = Term("reach", "O'Brien", Var("X"))
    assert [answer.probability for answer in given.query(query)] == pytest.approx([0.8, 0.4])
    assert given.query(query) == written.query(query) == pickle.loads(pickle.dumps(given)).query(query)


def test_a_fact_without_arguments_is_an_atom():
    assert Program("", facts=[(0.25, Term("rain"))]).query("rain")[0].probability == pytest.approx(0.25)


def test_facts_can_be_certain_or_learned():
    program = Program(REACH, facts=[Term("knows", "a", "b"), (Term("t", 0.25), Term("knows", "b", "c"))])
    assert dplastar.Model(program)(["reach(a, c)"]).exp().item() == pytest.approx(0.25)


@pytest.mark.parametrize("fact", ["a :- b", Term(":-", "a", "b"), (2, Term("a", 1)), Term("a", object())])
def test_other_things_are_no_facts(fact):
    with pytest.raises(InputError):
        Program("", facts=[fact])


@given(st.text("ab'\"\\).,% \n", max_size=8))
def test_a_printed_name_stays_one_argument(text):
    for name in (f"A{text}", String(text)):
        first, last = dplastar.parse_term(repr(Term("p", name, "end"))).args
        assert (type(first), last) == (type(name), "end")
        assert first == name or "\\" in text


def test_one_query_leaves_no_trace_in_the_next():
    text = "0.5::coin(X) :- between(1, 3, X). n(N) :- seq(N). before(X) :- coin(1), X @< m."
    program = Program(text + "".join(f"pad({number})." for number in range(3000)))
    for goal in ("n(_)", "before(z)", "before(a)", "n(_)", "coin(_)", "before(b)", "pad(5)"):
        assert program.query(goal) == pickle.loads(pickle.dumps(program)).query(goal)


def test_long_lists_and_deep_proofs_can_go_to_another_process():
    program = Program("""
        up(0, []).  up(N, [N | L]) :- N > 0, M is N - 1, up(M, L).
        down(0).  down(N) :- N > 0, M is N - 1, down(M).
    """)
    answers, [proof] = program.query("up(3000, _)"), program.explain("down(3000)")
    assert pickle.loads(pickle.dumps(answers)) == answers
    assert str(pickle.loads(pickle.dumps(proof)).tree) == str(proof.tree)
