import csv
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pysat.formula import CNF as PySatCNF

from combicore import CNF, CombiError, read_dimacs, write_dimacs


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("dimacs") / "formula.cnf"


@pytest.mark.parametrize(
    "text",
    [
        "c a comment\np cnf 3 2\n1 -2 0\n3 0\n",
        "\ufeffP CNF 3 2\r\n1 -2 0\r\nC café\r\n3 0\r\n",
        "c old Mac\rp cnf 3 2\r1 -2 0\rc x\r3 0\r",
        "My formula\n\n p  cnf\t3 2 \n1\n-2\n0\t+3 0\n%\n0\n",
        "p cnf 3 2\n1 -2 0 c why\n3",
        "1 -2 0\n3 0\n",
    ],
)
def test_saved_forms_give_the_same_formula(path, text):
    path.write_bytes(text.encode())
    assert read_dimacs(path) == CNF.from_lists([[1, -2], [3]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p cnf 2 1\n1 x 0\n", ":2: expected a literal, found 'x'"),
        ("p cnf 2 1\n\n1-2 0\n", ":3: expected a literal, found '1-2'"),
        ("p cnf 2 1\n1 - 0\n", ":2: expected a literal, found '-'"),
        ("p cnf 2 1\n1 -3 0\n", ":2: literal -3 is beyond the header's 2 variables"),
        ("1 99999999999999999999999 0\n", ":1: literal 9+ is beyond the limit"),
        ("c\np cnf 2 3\n1 0\n", ":2: the header declares 3 clauses, but the file holds 1"),
        ("p cnf 2\n1 0\n", ":1: the header must read"),
        ("1 0\np cnf 2 1\n1 0\n", ":2: expected a literal, found 'p'"),
        ("p wcnf 2 1 9\n9 1 0\n", ":1: the format is wcnf"),
        ("p cnf 3000000000 0\n", ":1: the header declares more than"),
        ("", ":1: found neither a header"),
    ],
)
def test_errors_name_line_and_cause(path, text, message):
    path.write_text(text)
    with pytest.raises(CombiError, match=f"formula.cnf{message}"):
        read_dimacs(path)


def test_unused_variables_cost_nothing(path):
    path.write_text("p cnf 2000000000 1\n-2000000000 0\n")
    assert read_dimacs(path).is_satisfied_by([-2000000000])


@given(
    st.lists(st.lists(st.integers(1 - 2**31, 2**31 - 1).filter(bool), max_size=4), max_size=6),
    st.sampled_from([".cnf", ".gz", ".bz2"]),
)
def test_written_files_read_back_here_and_in_pysat(path, clauses, suffix):
    cnf = CNF.from_lists(clauses)
    write_dimacs(cnf, path.with_suffix(suffix))
    assert read_dimacs(path.with_suffix(suffix)) == cnf
    assert PySatCNF(from_file=str(path.with_suffix(suffix))).clauses == clauses


@given(st.text("pcnf 0123-+%\n\r", max_size=30))
def test_any_text_gives_a_valid_formula_or_our_error(path, text):
    path.write_text(text)
    try:
        cnf = read_dimacs(path)
    except CombiError:
        return
    assert CNF(cnf.literals, cnf.offsets, cnf.num_vars) == cnf


def test_satlib_files_have_their_published_sizes(combi_data, path):
    with (combi_data / "satclr/labels.csv").open() as file:
        expected = {row["file"]: (int(row["n_vars"]), int(row["n_clauses"])) for row in csv.DictReader(file)}
    found = {}
    for archive in (combi_data / "satclr").glob("*.tar.xz"):
        with tarfile.open(archive) as files:
            for member in filter(tarfile.TarInfo.isfile, files):
                path.write_bytes(files.extractfile(member).read())
                cnf = read_dimacs(path)
                found[member.name] = (cnf.num_vars, cnf.num_clauses)
    assert found == expected
