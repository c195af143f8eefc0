"""Short ways for tests to ask dplastar and ProbLog the same thing."""

import json

import pytest
from typer.testing import CliRunner

import dplastar
from combicore import CombiError
from dplastar.cli import app

LISTS = ":- use_module(library(lists)). :- use_module(library(apply)).\n"


def probabilities(program, *arguments, **options):
    answers = dplastar.Program(program).query(*arguments, **options)
    assert all(answer.exact for answer in answers)
    return {answer.query: answer.probability for answer in answers}


def outcome(program, **options):
    """The probabilities, or the kind of error."""
    try:
        return probabilities(program, **options)
    except CombiError as error:
        return error.kind


def problog_outcome(text):
    problog = pytest.importorskip("problog")
    from problog.errors import ProbLogError
    from problog.program import PrologString

    try:
        answers = problog.get_evaluatable("sdd").create_from(PrologString(text)).evaluate()
    except ProbLogError as error:
        return type(error).__name__
    return {str(query): probability for query, probability in answers.items()}


def close(expected):
    return expected if isinstance(expected, str) else pytest.approx(expected, abs=1e-7)


def run(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def report(*arguments, status=0):
    return json.loads(run(*arguments, "--json", status=status).stdout)
