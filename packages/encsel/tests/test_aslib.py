import numpy as np
import pytest

import encsel
from combicore import CombiError

FILES = {
    "description.txt": """
performance_measures: [runtime]
performance_type: [runtime]
algorithm_cutoff_time: 100
default_steps: [cheap]
feature_steps:
  cheap: {provides: [size, 'mean degree']}
  costly: {provides: [probe]}
""",
    "algorithm_runs.arff": """% runs
@RELATION runs
@ATTRIBUTE instance_id STRING
@ATTRIBUTE repetition NUMERIC
@ATTRIBUTE algorithm STRING
@ATTRIBUTE runtime NUMERIC
@ATTRIBUTE runstatus {ok, timeout, crash}

@DATA
a/007,1,one,1,ok
a/007,2,one,3,ok
a/007,1,two,0.5,crash
'b/it\\'s, so',1,one,?,timeout
"b/it's, so", 1, two, 4, OK
""",
    "feature_values.arff": """@relation features
@attribute instance_id string
@attribute repetition numeric
@attribute probe numeric
@attribute 'mean degree' numeric
@attribute size numeric
@data
"b/it's, so",1,9,?,20
% a comment
a/007\t1\t9\t-1.5\t10
""",
    "feature_costs.arff": """@relation costs
@attribute instance_id string
@attribute repetition numeric
@attribute costly numeric
@attribute cheap numeric
@data
a/007,1,50,0.25
""",
    "cv.arff": """@relation cv
@attribute instance_id string
@attribute repetition numeric
@attribute fold numeric
@data
a/007,1,2
"b/it's, so",1,1
""",
}


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    return tmp_path


def test_a_small_scenario(folder):
    scenario = encsel.read_scenario(folder)
    assert (scenario.instances, scenario.classes) == (["a/007", "b/it's, so"], ["a", "b"])
    assert scenario.times.tolist() == [[2, 1000], [1000, 4]]
    np.testing.assert_equal(scenario.features, [[10, -1.5], [20, np.nan]])
    assert scenario.feature_seconds.tolist() == [0.25, 0]
    assert [each.tolist() for each in scenario.test_sets["instance"]] == [[False, True], [True, False]]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("algorithm_runs.arff", "1,one,1,ok", "1,one,ok", "arff:10: expected 5 values"),
        ("algorithm_runs.arff", "a/007,1,one,1,ok", "{0 a}", "sparse"),
        ("algorithm_runs.arff", "@DATA", "", "expected @attribute"),
        ("feature_values.arff", "size", "other", "no column is named 'size'"),
        ("description.txt", "type: [runtime]", "type: [solution_quality]", "measure run time"),
        ("description.txt", "default_steps", "steps", "not a whole ASlib description"),
    ],
)
def test_faults_are_named(folder, name, old, new, message):
    (folder / name).write_text(FILES[name].replace(old, new))
    with pytest.raises(CombiError, match=message):
        encsel.read_scenario(folder)


@pytest.mark.parametrize(
    ("name", "solvable", "algorithms"),
    [("CSP-Minizinc-Time-2016", 83, 20), ("MAXSAT12-PMS", 747, 6), ("SAT11-HAND", 219, 15)],
)
def test_public_scenarios(combi_data, name, solvable, algorithms):
    scenario = encsel.read_scenario(combi_data / "encsel" / "aslib" / name)
    assert scenario.times.shape == (solvable, algorithms)
    assert (np.sum(scenario.test_sets["instance"], axis=0) == 1).all()
