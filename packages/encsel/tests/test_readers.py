import gzip
import operator
from itertools import product

import pytest

import encsel
from combicore import CombiError, InputError, UnsupportedError
from encsel.readers.flatzinc_builtins import BUILTINS
from encsel.readers.flatzinc_values import split_arguments


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


def truncated(a, b):
    return int(a / b)


# The meanings come from the FlatZinc specification. x, y and z are integers; p, q and r are Booleans.
MEANINGS = {
    "int_eq(x,y)": lambda x, y: x == y,
    "int_ne(x,y)": lambda x, y: x != y,
    "int_le(x,y)": lambda x, y: x <= y,
    "int_lt(x,y)": lambda x, y: x < y,
    "int_lin_eq([2,-1],[x,y],1)": lambda x, y: 2 * x - y == 1,
    "int_lin_ne([2,-1],[x,y],1)": lambda x, y: 2 * x - y != 1,
    "int_lin_le([2,-1],[x,y],1)": lambda x, y: 2 * x - y <= 1,
    "int_lin_lt([2,-1],[x,y],1)": lambda x, y: 2 * x - y < 1,
    "bool_eq(p,q)": lambda p, q: p == q,
    "bool_ne(p,q)": lambda p, q: p != q,
    "bool_le(p,q)": lambda p, q: p <= q,
    "bool_lt(p,q)": lambda p, q: p < q,
    "bool_clause([p],[q])": lambda p, q: p or not q,
    "set_in(x,{-1,2})": lambda x: x in (-1, 2),
    "int_times(x,y,z)": lambda x, y, z: x * y == z,
    "int_div(x,y,z)": lambda x, y, z: y != 0 and truncated(x, y) == z,
    "int_mod(x,y,z)": lambda x, y, z: y != 0 and x - y * truncated(x, y) == z,
    "int_pow(x,y,z)": lambda x, y, z: (x != 0 or y >= 0) and int(x**y) == z,
    "int_pow_fixed(x,3,z)": lambda x, z: x**3 == z,
    "int_max(x,y,z)": lambda x, y, z: max(x, y) == z,
    "int_min(x,y,z)": lambda x, y, z: min(x, y) == z,
    "int_plus(x,y,z)": lambda x, y, z: x + y == z,
    "int_abs(x,y)": lambda x, y: abs(x) == y,
    "bool2int(p,x)": lambda p, x: p == x,
    "bool_not(p,q)": lambda p, q: p != q,
    "bool_xor(p,q)": lambda p, q: p != q,
    "bool_xor(p,q,r)": lambda p, q, r: (p != q) == r,
    "bool_and(p,q,r)": lambda p, q, r: (p and q) == r,
    "bool_or(p,q,r)": lambda p, q, r: (p or q) == r,
    "bool_lin_eq([2,-1],[p,q],x)": lambda p, q, x: 2 * p - q == x,
    "bool_lin_le([2,-1],[p,q],0)": lambda p, q: 2 * p - q <= 0,
    "array_bool_and([p,q],r)": lambda p, q, r: (p and q) == r,
    "array_bool_or([p,q],r)": lambda p, q, r: (p or q) == r,
    "array_bool_xor([p,q,r])": lambda p, q, r: (p + q + r) % 2 == 1,
    "array_int_maximum(z,[x,y])": lambda x, y, z: max(x, y) == z,
    "array_int_minimum(z,[x,y])": lambda x, y, z: min(x, y) == z,
    "array_int_element(x,[2,-1],y)": lambda x, y: (x, y) in ((1, 2), (2, -1)),
    "array_var_int_element(x,[y,1],z)": lambda x, y, z: (x, z) in ((1, y), (2, 1)),
    "array_var_int_element_nonshifted(x,[y,1],z)": lambda x, y, z: (x, z) in ((1, y), (2, 1)),
    "array_var_bool_element_nonshifted(x,[p,true],q)": lambda x, p, q: (x, q) in ((1, p), (2, 1)),
    "array_bool_and([p,q])": lambda p, q: p and q,
    "array_bool_or([p,q])": lambda p, q: p or q,
    "bool_and_imp(p,q,r)": lambda p, q, r: (p and q) >= r,
    "bool_or_imp(p,q,r)": lambda p, q, r: (p or q) >= r,
    "array_bool_element(x,[true,false],p)": lambda x, p: (x, p) in ((1, 1), (2, 0)),
    "array_var_bool_element(x,[p,true],q)": lambda x, p, q: (x, q) in ((1, p), (2, 1)),
}
CALLS = [
    (call, suffix)
    for call in MEANINGS
    for suffix in ("", "_reif", "_imp")
    if (call.split("(")[0] + suffix, len(split_arguments(call.split("(")[1][:-1])) + bool(suffix)) in BUILTINS
]


def test_every_builtin_has_its_meaning_tested():
    assert {call.split("(")[0] + suffix for call, suffix in CALLS} == {name for name, _ in BUILTINS}


@pytest.mark.parametrize(("call", "suffix"), CALLS)
def test_builtin_has_exactly_its_solutions(call, suffix, saved):
    meaning = MEANINGS[call]
    names = [*meaning.__code__.co_varnames, *"r" * bool(suffix)]
    call = call.replace("(", f"{suffix}(")[:-1] + ",r)" if suffix else call
    declarations = "".join(f"var {'bool' if name in 'pqr' else '-4..4'}: {name};\n" for name in names)
    found = encsel.solve_all(saved("m.fzn", f"{declarations}constraint {call};\nsolve satisfy;\n")).solutions
    cases = product(*(range(2) if name in "pqr" else range(-4, 5) for name in names))
    agrees = operator.eq if suffix == "_reif" else operator.ge
    expected = [c for c in cases if (agrees(bool(meaning(*c[:-1])), c[-1]) if suffix else meaning(*c))]
    assert sorted(tuple(solution.values()) for solution in found) == expected


def test_integers_without_a_range_get_one_from_the_constraints(saved):
    text = """var 1..3: x; var int: square; var int: y :: output_var;
        constraint int_lin_le([2, -1], [y, square], 10);  constraint int_le(-5, y);
        constraint int_times(x, x, square);  solve maximize y;"""
    assert encsel.solve(saved("m.fzn", text)).solution == {"y": 9}


def test_opb_products(saved):
    text = "* #variable= 3 #constraint= 1\n+2 x1 ~x2 -1 x2 x3 x1 +1 ~x2 x1 +1 x3 ~x3 +1 x3 >= 1;"
    found = sorted(tuple(each.values()) for each in encsel.solve_all(saved("m.opb", text)).solutions)
    assert found == [
        (a, b, c) for a, b, c in product((0, 1), repeat=3) if 3 * a * (1 - b) - a * b * c + c >= 1
    ]


def test_flatzinc_as_people_write_it(saved):
    text = """% a comment; with a semicolon
        predicate unused(array [int] of var int: xs);
        int: limit = 0x0A;  set of int: odd = {1, 3, 5};
        array [1..2] of set of int: sets = [1..2, {4}];
        array [1..2] of int: weights = [2, 3];
        var odd : x :: output_var :: mzn_path("a;b%=\\"");
        var 0 .. 9: hidden;  var bool: flag :: output_var = true;
        var 2..9: y :: output_var = hidden;
        array [1..3] of var int: all :: output_array([1..3]) = [x, y, 7];
        constraint int_lin_le( weights , [ x ,
            y ], limit ) :: domain;
        solve :: seq_search([int_search(all, input_order, indomain_min, complete)]) maximize y;"""
    assert encsel.solve(saved("m.FZN", text)).solution == {"x": 1, "flag": True, "y": 2, "all": [1, 2, 7]}


def test_opb_as_people_write_it(tmp_path):
    text = "\ufeff* #variable= 4 #constraint= 2\r\nmin: 2 x1 +3 x2\r\n -1 ~x3;\r\n+1 x1 + 1 x2 >=1; * why\r\n"
    (tmp_path / "m.opb.gz").write_bytes(gzip.compress((text + "+1 ~x3 +1 x1 +1 x1 <= 2 ;\r\n").encode()))
    result = encsel.solve(tmp_path / "m.opb.gz")
    assert (result.status, result.objective, list(result.solution)) == (
        "OPTIMAL",
        2,
        ["x1", "x2", "x3", "x4"],
    )


def test_an_empty_domain_is_unsatisfiable(saved):
    assert encsel.solve(saved("m.fzn", "var 3..1: x; solve satisfy;")).status == "UNSAT"


@pytest.mark.parametrize(
    ("second_line", "error", "cause"),
    [
        ("var float: f;", UnsupportedError, "floats"),
        ("var 0.0..1.5: f;", UnsupportedError, "floats"),
        ("constraint int2float(x, x);", UnsupportedError, "floats"),
        ("var set of 1..3: s;", UnsupportedError, "s is a set variable"),
        ("var int: n;", UnsupportedError, "n is an unbounded integer"),
        ("constraint fzn_circuit([x]);", UnsupportedError, "fzn_circuit is not supported"),
        ("constraint int_le(x, y);", InputError, "'y' is not declared"),
        ("constraint int_le(x);", InputError, "takes 2 arguments, not 1"),
        ("constraint bool_not(x, true);", InputError, "where a Boolean is needed"),
        ("constraint int_lin_le([x], [x], 1);", InputError, "where a constant is needed"),
        ("constraint int_lin_le([1, 2], [x], 1);", InputError, "2 coefficients for 1 variables"),
        ("constraint int_lin_le([1, [x], 1);", InputError, "brackets"),
        ("constraint int_le(x, 2) :: domain\nconstraint int_le(3, x);", InputError, "expected one"),
        ("var 1..2: x;", InputError, "declared twice"),
        ("array [1..2] of int: a = [1];", InputError, "2 elements, but has 1"),
    ],
)
def test_bad_flatzinc_names_file_line_and_cause(second_line, error, cause, saved):
    with pytest.raises(error, match=rf"m\.fzn:2: .*{cause}"):
        encsel.read_model(saved("m.fzn", f"var 1..5: x;\n{second_line}\nsolve satisfy;\n"))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.fzn", "var 1..5: x;\nvar bool: b;\n", ":2: there is no solve item"),
        ("m.fzn", "var 1..5: x;\nsolve satisfy", ":2: no semicolon"),
        ("m.opb", "+1 x1 >= 1;\nx1 x2 >= 1;", ":2: expected an integer and a variable"),
        ("m.opb", "+1 x1 >= 1;\n+1.5 x1 >= 1;", ":2: expected an integer and a variable"),
        ("m.opb", "* c\n+1 x1 >= 1\n+1 x2 >= 1;", ":2: expected terms"),
        ("m.opb", "* #variable= 1 #constraint= 2\n+1 x1 >= 1;", ":1: the header promises 2"),
        ("m.opb", "soft: 3;", ":1: soft constraints"),
        ("m.opb", "", ":1: the file has no constraints"),
        ("m.mzn", "", ": MiniZinc models"),
        ("m.txt", "", ": the name must end in"),
    ],
)
def test_other_bad_files(name, text, message, saved):
    with pytest.raises(CombiError, match=name + message):
        encsel.read_model(saved(name, text))
