import json
from importlib.metadata import version

import numpy as np
import pytest
from typer.testing import CliRunner

from combicore import InputError
from combicore.console import JsonFlag, make_app, print_json, print_table

app = make_app("combicore", "A command for these tests.")


@app.command()
def halve(number: int, as_json: JsonFlag = False):
    if number % 2:
        raise InputError("[odd] number", "numbers.txt", 3)
    print_json({"half": np.int64(number // 2)})


def run(*arguments):
    return CliRunner().invoke(app, arguments)


def test_results_and_version():
    assert json.loads(run("halve", "4", "--json").stdout) == {"half": 2}
    assert run("--version").stdout == f"combicore {version('combicore')}\n"


def test_bad_input_is_one_line_with_status_2():
    result = run("halve", "3")
    assert (result.exit_code, result.stdout, result.stderr) == (2, "", "Error: numbers.txt:3: [odd] number\n")


@pytest.mark.parametrize(("number", "kind"), [("3", "InputError"), ("three", "UsageError")])
def test_json_reports_errors_too(number, kind):
    result = run("halve", number, "--json")
    assert (result.exit_code, json.loads(result.stdout)["error"]["kind"]) == (2, kind)


def test_table_cells_are_not_markup(capsys):
    print_table(["[b]name"], [["[red]x[/red]"]])
    assert capsys.readouterr().out.split() == ["[b]name", "[red]x[/red]"]
