import math
import statistics

import numpy as np
import pytest

import combicore
import encsel
from combicore import CombiError
from combicore.tables import read_table

WEIGHTS = [2, 3, 3, 5, 7, 8, 11, 13]


def knapsack(weights=WEIGHTS, bound=26):
    model = combicore.Model()
    items = [model.bool_var() for _ in weights]
    model.add(sum(weight * item for weight, item in zip(weights, items, strict=True)) <= bound)
    return model, items


def test_one_boolean_sum():
    features = encsel.extract_features(knapsack()[0], "lipb")
    low, median, high = statistics.quantiles(WEIGHTS, method="inclusive")
    expected = {
        "pb_count": 1,
        "pb_n_max": 8,
        "pb_k_mn": 26,
        "pb_wsum_sum": sum(WEIGHTS),
        "pb_q0_min": 2,
        "pb_q2_med": median,
        "pb_q4_max": 13,
        "pb_iqr_med": high - low,
        "pb_sep_max": 7,
        "pb_amogs_mn": 8,
        "li_count": 0,
    }
    assert {name: features[name] for name in expected} == expected
    assert math.isnan(features["li_n_max"])


def test_groups_are_those_that_the_encoder_finds():
    model, items = knapsack()
    model.add(sum(items[:4]) <= 1)
    features = encsel.extract_features(model)
    assert (features["pb_count"], features["pb_amogs_mn"], features["pb_amogs_size_mn_mn"]) == (1, 5, 8 / 5)


def test_integer_sums_and_generic_features():
    model = combicore.Model()
    x, y, z = (model.int_var(0, 9) for _ in range(3))
    model.add(x + 2 * y + 3 * z <= 30, 2 * x + y + z >= 12, x != y)
    model.maximize(x + 4 * z)
    features = encsel.extract_features(model)
    expected = {"li_count": 2, "pb_count": 0, "generic_variables": 3, "generic_constraints": 3}
    expected |= {"generic_domain_max": 10, "generic_degree_max": 3, "generic_cost_terms": 2}
    assert {name: features[name] for name in expected} == expected
    assert features["generic_different_share"] == pytest.approx(1 / 3)
    assert features["size_cost_groups_max"] == 2


@pytest.mark.parametrize("name", ["tree", "mdd", "gswc", "ggpw", "glpw", "gmto"])
@pytest.mark.parametrize(("terms", "largest"), [(30, 3), (20, 40), (12, 1000)])
def test_estimated_sizes_are_within_a_factor_of_ten(name, terms, largest):
    weights = np.random.default_rng(terms).integers(1, largest + 1, terms).tolist()
    bound = sum(weights) // 2
    estimate = encsel.extract_features(knapsack(weights, bound)[0], "sizes")[f"size_pb_{name}_sum"]
    clauses = encsel.encode_linear(range(1, terms + 1), weights, "<=", bound, name).num_clauses
    assert 0.1 < estimate / clauses < 10


def test_weights_past_any_float():
    weights = [10**400 + weight for weight in WEIGHTS]
    features = encsel.extract_features(knapsack(weights, sum(weights) // 2)[0])
    assert features["pb_n_max"] == 8
    assert not np.isinf(list(features.values())).any()


def test_every_problem_has_the_same_features():
    model, items = knapsack()
    names = list(encsel.extract_features(model))
    model.add(items[0] >= 2)
    assert list(encsel.extract_features(model)) == list(encsel.extract_features(combicore.Model())) == names
    combined = [name for part in ("lipb", "generic") for name in encsel.extract_features(model, part)]
    assert list(encsel.extract_features(model, "combi")) == combined
    with pytest.raises(CombiError, match="choose from lipb"):
        encsel.extract_features(model, "f2f")


def test_lipb_has_the_authors_columns(combi_data):
    header = read_table(combi_data / "encsel/paper/journal/features-sumpb.csv.gz").header[2:]
    theirs = {name.replace("sarofe_pbs", "pb").replace("sarofe_sums", "li") for name in header}
    assert set(encsel.extract_features(combicore.Model(), "lipb")) == theirs
