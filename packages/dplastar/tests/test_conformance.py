import pytest
from dplastar_asking import close, outcome
from problog_suite import expected_outcome

import dplastar


@pytest.fixture
def suite(combi_data):
    paths = sorted((combi_data / "dplastar" / "problog-conformance").glob("*.pl"))
    assert len(paths) == 63
    return {path: expected_outcome(path.read_text()) for path in paths}


def test_exact_inference_passes_problogs_suite(suite):
    for path, expected in suite.items():
        assert outcome(path) == close(expected), path.name


def test_search_agrees_with_problogs_suite(suite):
    for path, expected in suite.items():
        if isinstance(expected, str):
            assert outcome(path, top_k=1000) == expected, path.name
            continue
        answers = dplastar.Program(path).query(top_k=1000)
        assert {answer.query for answer in answers} == expected.keys(), path.name
        for answer in answers:
            assert answer.lower - 1e-7 <= expected[answer.query] <= answer.upper + 1e-7, path.name
