import pytest
from dplastar_asking import close, outcome
from problog_suite import expected_outcome


@pytest.mark.parametrize("options", [{}, {"top_k": 100_000}], ids=["exact", "search"])
def test_the_programs_of_problogs_suite(combi_data, options):
    paths = sorted((combi_data / "dplastar" / "problog-conformance").glob("*.pl"))
    assert len(paths) == 63
    for path in paths:
        assert outcome(path, **options) == close(expected_outcome(path.read_text())), path.name
