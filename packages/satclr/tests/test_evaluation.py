from math import log

import pytest
from satclr_brute_force import models

import satclr
from combicore import CNF
from satclr.evaluation import lab
from satclr.evaluation.baselines import belief_features, static_features


def test_belief_propagation_counts_the_models_of_a_tree():
    tree = CNF.from_lists([[1, -2, 3], [-3, 4], [2, 5, 6], [-6], [4, 7]])
    assert belief_features([tree])[0, 0] == pytest.approx(log(len(models(tree))), abs=1e-6)


def test_the_baselines_score_as_known_on_sr():
    sets = lab.split(lab.Task(), 400, seed=0)
    assert lab.score(static_features, *sets) == pytest.approx(0.5, abs=0.05)
    assert lab.score(belief_features, *sets) == pytest.approx(0.91, abs=0.04)


def test_no_twin_crosses_a_split():
    known, unknown = lab.split(lab.Task(labels=11), 7, seed=0)
    shapes = [{abs(cnf.literals).tobytes() for cnf in part.formulas} for part in (known, unknown)]
    assert (len(known.formulas), len(unknown.formulas)) == (11, 7)
    assert not set.intersection(*shapes)


def test_every_study_shows_the_baselines_and_a_second_run_trains_nothing(tmp_path, monkeypatch):
    protocol = satclr.Protocol(steps=1, seeds=1, tests=20, max_labels=120, cache=tmp_path)
    studies = list(satclr.evaluate(protocol=protocol))
    for study in studies:
        assert set(lab.BASELINES) <= {*study.columns, *study.rows}
        assert {len(values) for values in study.rows.values()} == {len(study.columns)}
        assert study.claims
    assert len(studies) == 5
    monkeypatch.delattr(lab, "split")
    assert list(satclr.evaluate(protocol=protocol)) == studies
