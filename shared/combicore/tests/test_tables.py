import csv

import numpy as np
import pytest

from combicore import InputError
from combicore.tables import read_table, write_table


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode())
        return read_table(path, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "id,name,score\n007,Zoë,0.5\n8,Al,1\n",
        "\ufeffID,Name,Score\r\n007,Zoë,0.5\r\n8,Al,1",
        "id;name;score\r007;Zoë;0,5\r8;Al;1\r",
        "id\tname\tscore\n007\tZoë\t50%\n8\tAl\t100%\n",
        "sep=|\nid|name|score\n007|Zoë|.5\n8|Al|1.0\n",
        'id, name, score\n"007", Zoë ,"0,5"\n8, Al, 1\n',
        "Scores, as of today\n\nid,name,score\n007,Zoë,0.5\n\n,,\n8,Al,1\n",
        "Scores,,,\nid,name,score,\n007,Zoë,0.5,\n8,Al,1,\n",
        "id  name score\n007 Zoë  0.5\n8   Al   1\n",
    ],
)
def test_saved_forms_give_the_same_table(read, text):
    table = read(text, min_columns=3)
    assert (table.texts("id"), table.texts("name")) == (["007", "8"], ["Zoë", "Al"])
    assert table.numbers("score").tolist() == [0.5, 1]


def test_one_column_of_text_is_not_split_at_spaces(read):
    assert read("full name\nAda Byron\nMary Shelley\n").texts("Full_Name") == ["Ada Byron", "Mary Shelley"]


def test_short_first_row_is_kept_without_a_header(read):
    table = read("a,b\na,c,1\nb,c,0\n", is_header=lambda cells: False)
    assert table.columns == [["a", "a", "b"], ["b", "c", "c"], ["", "1", "0"]]


def test_words_and_empty_cells_as_numbers(read):
    values = read("a,b\n1,Yes\n2,\n3,0.25\n").numbers("b", {"yes": 1})
    np.testing.assert_array_equal(values, [1, np.nan, 0.25])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ":1: the file is empty"),
        ('a,b\n"two\nlines",1\nx,high\n', ":4: expected a number, found 'high'"),
        ("a;b\nx;1,234\n", ":2: the comma in 1,234 may mark decimals or thousands"),
        ("a,b\nx,1\ny,2,3\nz,4\n", ":3: expected 2 cells, found 3"),
        ('a,b\nx,1\n"y,2\nz,4\n', ":3: cannot read this row"),
        ("a,c\nx,1\n", "no column is named 'b'"),
        ("B,B\n1,2\n", "several columns are named 'b'"),
    ],
)
def test_errors_name_line_and_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text).numbers("b")


def test_written_text_never_runs_as_a_formula(tmp_path):
    write_table(
        tmp_path / "out.csv", ["=a", "b"], [["=1+1", "-2.5"], [" @cmd", -3], ["-a", 'say "x", then\ny']]
    )
    with (tmp_path / "out.csv").open(newline="") as file:
        rows = list(csv.reader(file))
    assert rows == [["'=a", "b"], ["'=1+1", "-2.5"], ["' @cmd", "-3"], ["'-a", 'say "x", then\ny']]


@pytest.mark.parametrize("cell", ["1,234,567.5", "1.234.567,5", "1 234 567,5", "1\xa0234\xa0567.5"])
def test_thousands_that_cannot_be_decimals_are_read(read, cell):
    assert read(f"id;size\na;{cell}\nb;2\n").numbers("size").tolist() == [1234567.5, 2]


def test_a_point_among_decimal_commas_is_not_taken_for_decimals(read):
    with pytest.raises(InputError, match=r"2: the point in 2\.000 may mark thousands"):
        read("share;size\n0,5;2.000\n0,25;3\n").numbers("size")
    assert read("pair;size\n1,2;2.000\n1,3;0.5\n").numbers("size").tolist() == [2, 0.5]


def test_names_have_one_form_of_accents(read):
    assert read("id\ncaf\xe9\ncafe\u0301\n").names("id") == ["caf\xe9"] * 2
