import numpy as np
import pytest
import torch
from hypothesis import given, settings
from satclr_brute_force import formulas, models
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import satclr
from combicore import CNF, InputError, write_dimacs
from satclr.downstream.probe import PENALTY_INVERSE
from satclr.encoders.catalogue import untrained_encoder


@pytest.fixture(scope="module")
def sample():
    return satclr.generate("sr", 200)


def test_a_probe_equals_a_scikit_learn_pipeline_and_survives_saving(sample, tmp_path):
    cnfs, labels = sample.formulas, np.where(sample.satisfiable, "SAT", "UNSAT")
    satclr.fit(iter(cnfs[:100]), labels[:100]).save(tmp_path / "predictor")
    predictor = satclr.load_predictor(tmp_path / "predictor")
    pipeline = clone(
        make_pipeline(satclr.FormulaEmbedder(), StandardScaler(), LogisticRegression(C=PENALTY_INVERSE))
    )
    expected = pipeline.fit(cnfs[:100], labels[:100]).predict_proba(cnfs[100:])
    np.testing.assert_allclose(predictor.probabilities(cnfs[100:]), expected, atol=0.01)
    assert (predictor.predict(cnfs[100:]) == labels[100:]).mean() > 0.9
    write_dimacs(cnfs[0], tmp_path / "first.cnf")
    assert pipeline.predict(np.array([[tmp_path / "first.cnf"]])) == pipeline.predict(cnfs[:1])


def test_three_families_are_told_apart():
    names = ["sr", "uniform", "power-law"]
    known, unknown = (
        [cnf for name in names for cnf in satclr.generate(name, 20, seed=seed).formulas] for seed in (1, 2)
    )
    labels = np.repeat(names, 20)
    assert (satclr.fit(known, labels).predict(unknown) == labels).mean() > 0.8


def test_fine_tuning_learns_numbers_that_a_probe_does_not_and_leaves_the_encoder(sample):
    encoder = untrained_encoder(satclr.LightSettings(rounds=3))
    before = encoder.even.weight.clone()
    cnfs, labels = (
        sample.formulas,
        np.array([1000 + 50.0 * (np.diff(cnf.offsets) == 2).sum() for cnf in sample.formulas]),
    )
    probe, tuned = (
        satclr.fit(cnfs, labels, encoder, "numbers", tuning)
        for tuning in (None, satclr.FineTuning(steps=150))
    )
    probe_error, tuned_error = (np.mean((each.predict(cnfs) - labels) ** 2) for each in (probe, tuned))
    assert tuned_error < probe_error < labels.var() / 2
    assert torch.equal(before, encoder.even.weight)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([1] * 6, "two different"),
        ([0, 1], "each of 6"),
        ([0, 1, 2, 0, 1, 2], "classes or numbers"),
        ([0, 1, None, 0, 1, 0], "none missing"),
        ([0, 1, np.nan, 0, 1, 0], "none missing"),
    ],
)
def test_unusable_labels_are_named(sample, labels, cause):
    with pytest.raises(InputError, match=cause):
        satclr.fit(sample.formulas[:6], labels)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("file,status\na.cnf,SAT\nin/b.cnf,UNSAT\n", ["SAT", "UNSAT"]),
        ("\ufeffResults\r\n\r\nLabel;Instance\r\nSAT; a.cnf\r\n;a.cnf\r\nsat.;in\\b.cnf\r\n", ["SAT", "SAT"]),
        ("a.cnf\t1,5\nin/b.cnf\t2\n", [1.5, 2]),
        ("a.cnf,0\nin/b.cnf,1\n", [0, 1]),
    ],
)
def test_label_files_as_people_save_them(tmp_path, text, labels):
    files = [tmp_path / "a.cnf", tmp_path / "in" / "b.cnf"]
    files[1].parent.mkdir()
    for file in files:
        file.touch()
    (tmp_path / "labels.csv").write_text(text, "utf-8")
    table = satclr.read_labels(tmp_path / "labels.csv")
    assert (table.files, table.labels.tolist()) == (files, labels)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,y\na.cnf,1\nlost.cnf,2\n", ":3: there is no file"),
        ("file,y\na.cnf,1\na.cnf,2\na.cnf,timeout\n", ":4: expected a number"),
        ("file,y\na.cnf,1\na.cnf,inf\n", ":3: expected a finite"),
        ("file,status\na.cnf,\n", "no row has a label"),
        ("file,seconds,conflicts\na.cnf,1,2\n", "which column"),
    ],
)
def test_doubtful_label_files_are_refused_with_the_line(tmp_path, text, cause):
    (tmp_path / "a.cnf").touch()
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        satclr.read_labels(tmp_path / "labels.csv")


@settings(max_examples=40)
@given(formulas)
def test_decoded_assignments_are_models(cnf):
    (values,) = satclr.decode(cnf, rounds=16)
    assert values is None or frozenset(np.where(values, 1, -1) * np.arange(1, cnf.num_vars + 1)) in models(
        cnf
    )


def test_most_satisfiable_formulas_are_decoded_and_symmetric_ones_too(sample):
    found = np.array([values is not None for values in satclr.decode(sample.formulas)])
    assert found[sample.satisfiable].mean() >= 0.95
    assert not found[~sample.satisfiable].any()
    assert satclr.decode(CNF.from_lists([[1, 2], [-1, -2]]))[0].sum() == 1


def test_neighbours_agree_with_all_distances():
    queries, library = np.random.default_rng(0).normal(size=(2, 20, 4))
    distances = np.linalg.norm(queries[:, None] - library, axis=2)
    assert np.array_equal(satclr.nearest(queries, library, 3).indices, distances.argsort()[:, :3])
    np.testing.assert_allclose(satclr.nearest(queries, library, 99).distances, np.sort(distances))


@pytest.mark.parametrize("method", ["pca", "tsne"])
def test_a_plot_keeps_clusters_apart_and_labels_as_text(tmp_path, method):
    embeddings = np.random.default_rng(0).normal(size=(20, 4)) + np.repeat([0, 50], 10)[:, None]
    points = satclr.plot(embeddings, tmp_path / "plot.svg", np.repeat([r"$\bad$", "_hidden"], 10), method)
    assert (satclr.nearest(points, points, 2).indices[:, 1] // 10 == np.repeat([0, 1], 10)).all()
    assert "_hidden" in (tmp_path / "plot.svg").read_text()


def test_validation_tells_a_signal_from_noise_and_is_saved(sample, tmp_path):
    cnfs, noise = sample.formulas, np.random.default_rng(0).random(200)
    satclr.fit(cnfs, sample.satisfiable).save(tmp_path / "predictor")
    validation = satclr.load_predictor(tmp_path / "predictor").validation
    assert (validation.score > 0.95, validation.baseline) == (True, 0.5)
    assert satclr.fit(cnfs, noise < 0.5).validation.score < 0.62
    error, median_error = satclr.fit(cnfs, noise).validation
    assert error > 0.95 * median_error == pytest.approx(0.95 * 0.25, rel=0.15)
    assert satclr.fit(cnfs[:3], ["a", "a", "b"]).validation is None
