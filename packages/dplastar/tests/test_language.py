import math
import random
from pathlib import Path

import pytest
from dplastar_asking import LISTS, close, outcome, probabilities, problog_outcome

import dplastar
from combicore import FileError, UnsupportedError

PROGRAMS = Path(__file__).with_name("same_as_problog.txt").read_text().splitlines()


@pytest.mark.parametrize("program", PROGRAMS)
def test_same_outcome_as_problog(program):
    expected = problog_outcome(LISTS + program)
    assert outcome(LISTS + program) == close(expected)
    searched = outcome(LISTS + program, top_k=1000)
    if isinstance(expected, dict):  # a search need not meet the answers that cannot hold
        searched = dict.fromkeys(expected, 0) | searched
    assert searched == close(expected)


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("maplist([A, B]>>(B is 2 * A), [1, 2], X)", ["[2, 4]"]),
        ("N = 3, foldl([A, B, C]>>(C is B + N * A), [1, 2], 0, X)", ["9"]),
        ("maplist(X/[A]>>(A = X), [a, a])", ["a"]),
        ("findall(A, member(A, [b, a, b]), X)", ["[b, a, b]"]),
        ("call((member(X, [1, 2]), X > 1))", ["2"]),
        ("sort([10, 9, 2.5], X)", ["[2.5, 9, 10]"]),
        ("functor(X, f, 2), X = f(1, 2)", ["f(1,2)"]),
        ("atom_number('12', X)", ["12"]),
        ("nth1(X, [a, b, a], a)", ["1", "3"]),
        ("nth0(1, [a, b, c], _, X)", ["[a, c]"]),
        ("sub_list([a, b, c], 1, _, 0, X)", ["[b, c]"]),
        ("append([[a], [b, c]], X)", ["[a, b, c]"]),
        ("max_member(X, [a, c, b])", ["c"]),
        ("zip([1], [a], X)", ["[(1, a)]"]),
        ("X is 1e-20 * 2", ["2e-20"]),
        ("between(2305843009213693952, 2305843009213693952, X)", ["2305843009213693952"]),
    ],
)
def test_goals_that_problog_fails_on(goal, expected):
    assert probabilities(f"{LISTS} q(X) :- {goal}.", "q(_)") == {f"q({value})": 1 for value in expected}


def test_compiled_arithmetic_matches_python():
    rng = random.Random(0)
    for _ in range(20):
        cases = []
        for _ in range(50):
            a, b = (
                rng.choice([rng.randint(-99, 99) or 1, rng.getrandbits(61), rng.uniform(-3, 3)]) for _ in "ab"
            )
            a, b = round(a, 15), round(b, 15)
            name, value = rng.choice(
                [("+", a + b), ("-", a - b), ("*", a * b), ("//", a // b), ("mod", a % b)]
            )
            cases.append((f"({a}) {name} ({b})", round(value, 15)))
        text = "".join(f"q({index}, X) :- X is {expression}." for index, (expression, _) in enumerate(cases))
        found = dict(answer.term.args for answer in dplastar.Program(text).query("q(_, _)"))
        assert found == dict(enumerate(value for _, value in cases))


def test_indexes_keep_the_order_of_clauses():
    facts = [(row % 3, "_" if row % 5 == 0 else row % 4, row) for row in range(40)]
    text = "".join(f"f({a}, {b}, {row})." for a, b, row in facts) + "q(L) :- findall(R, f(_, 2, R), L)."
    assert probabilities(text, "q(_)") == {f"q({[row for _, b, row in facts if b in (2, '_')]})": 1}


@pytest.mark.parametrize("name", ["assert", "record", "string", "db"])
def test_missing_libraries_are_refused_by_name(name):
    with pytest.raises(UnsupportedError, match=rf"2:1: library\({name}\) is not supported"):
        dplastar.Program(f"a.\n:- use_module(library({name})).")


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ("a.\nb :- c d.", 2, 8, "expected an operator"),
        ("a :- b\nc :- d.", 2, 1, "expected an operator"),
        ("p(a, [1, 2).", 1, 11, "expected an operator or ']'"),
        ("p(a, b.\n", 1, 2, "never closed"),
        ("p('a).", 1, 3, "quote is never closed"),
        ("a. /* b", 1, 4, "comment is never closed"),
        ("a :- .", 1, 6, "expected a term"),
        ("a :- X = 1 = 2.", 1, 12, "cannot follow"),
        ("a", 1, 2, "the end of the text"),
    ],
)
def test_syntax_errors_show_the_spot(text, line, column, cause):
    with pytest.raises(dplastar.ParseError, match=cause) as caught:
        dplastar.Program(text)
    assert (caught.value.line, caught.value.column) == (line, column)
    shown, marker = str(caught.value).splitlines()[-2:]
    assert shown.strip() == text.splitlines()[line - 1]
    assert marker.index("^") == 4 + column - 1


def test_errors_name_the_clause():
    with pytest.raises(dplastar.UnknownClause, match=r"line 2:1: .* for c/1, in a clause of b/0"):
        probabilities("a :- b.\nb :- fail ; c(1).", "a")


def test_consulted_files_and_modules(tmp_path):
    (tmp_path / "main.pl").write_text(":- consult(part). :- use_module('m.pl'). own(1). query(shown(_)).")
    (tmp_path / "part.pl").write_text(":- consult(main). 0.5::base. query(base).")
    (tmp_path / "m.pl").write_text(":- module(m, [shown/1]). shown(X) :- own(X). own(2).")
    assert probabilities(tmp_path / "main.pl") == close({"base": 0.5, "shown(2)": 1})
    with pytest.raises(FileError, match="nowhere"):
        dplastar.Program(":- consult(nowhere).")


def test_files_as_windows_saves_them(tmp_path):
    path = tmp_path / "coin.pl"
    path.write_bytes(b"\xef\xbb\xbf% coin\r\n0.4::heads.\r\n\r\nquery(heads).")
    assert probabilities(str(path)) == close({"heads": 0.4})


def test_python_predicates():
    predicates = {
        "root/2": math.sqrt,
        "even/1": lambda number: number % 2 == 0,
        "parts/3": lambda items: ((items[:cut], items[cut:]) for cut in (0, 1)),
    }
    text = "q(X) :- between(3, 4, N), even(N), root(N, X). q(A-B) :- parts([a], A, B)."
    answers = dplastar.Program(text, predicates=predicates).query("q(_)")
    assert {answer.query for answer in answers} == {"q(2.0)", "q([]-[a])", "q([a]-[])"}


def test_findall_keeps_answers_of_one_cause_together():
    text = "0.5::f(1). 0.5::f(2). g(1, a). g(2, b). g(1, c). q(L) :- findall(Y, (f(X), g(X, Y)), L)."
    found = {answer.query: answer.probability for answer in dplastar.Program(text).query("q(_)")}
    assert found == pytest.approx(dict.fromkeys(["q([])", "q([b])", "q([a, c])", "q([a, c, b])"], 0.25))
