import gzip
import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import satclr
from combicore import CNF, read_dimacs
from combicore.tables import read_table
from satclr.cli import app
from satclr.training.learner import Learner

EXAMPLES = sorted((Path(__file__).parents[1] / "examples").glob("*.cnf"))


def run(*words, status=0):
    result = CliRunner().invoke(app, [*map(str, words), "--json"])
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


def test_pretrain_then_embed(tmp_path):
    model, output = tmp_path / "model", tmp_path / "out.npy"
    report = run("pretrain", "--family", "sr", "--variables", 5, "--seconds", 0.2, "-o", model)
    assert report["steps"] >= 1
    assert report["formulas_per_second"] > 0
    assert 0.4 < report["probe_accuracy"] <= 1
    assert run("embed", *EXAMPLES, "--model", model, "-o", output)["files"] == len(EXAMPLES) > 1
    assert np.array_equal(np.load(output), satclr.embed(map(read_dimacs, EXAMPLES), model))


def test_embed_reads_files_as_satlib_writes_them(tmp_path):
    path = tmp_path / "formula.cnf.gz"
    path.write_bytes(gzip.compress(b"c SATLIB\np cnf 2000000000 2\n1 -2\n0\n2\t3 0\n%\n0\n"))
    run("embed", path, "-o", tmp_path / "out")
    assert np.array_equal(np.load(tmp_path / "out"), satclr.embed(CNF.from_lists([[1, -2], [2, 3]])))


def test_a_malformed_file_is_named_and_an_earlier_result_kept(tmp_path):
    path, output = tmp_path / "bad.cnf", tmp_path / "out.npy"
    path.write_text("p cnf 2 1\n1 x 0\n")
    output.write_text("earlier")
    error = run("embed", EXAMPLES[0], path, "-o", output, status=2)["error"]
    assert error == {"kind": "InputError", "message": f"{path}:2: expected a literal, found 'x'"}
    assert output.read_text() == "earlier"


def test_embed_does_not_write_over_a_formula(tmp_path):
    path = tmp_path / "first.cnf"
    path.write_text("1 0\n")
    assert "overwritten" in run("embed", "-o", path, *EXAMPLES, status=2)["error"]["message"]
    assert path.read_text() == "1 0\n"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--family", "pigeons"], "'pigeons'"),
        (["--encoder", "gcn"], "'gcn'"),
        (["--device", "abacus"], "'abacus'"),
        (["--views", "drop"], "'drop'"),
        (["--variables", 1], "variables"),
    ],
)
def test_pretrain_refuses_by_name(tmp_path, words, cause):
    assert cause in run("pretrain", *words, "-o", tmp_path / "model", status=2)["error"]["message"]
    assert not list(tmp_path.iterdir())


def test_a_missing_folder_is_refused_before_training(tmp_path):
    assert run("pretrain", "-o", tmp_path / "missing" / "model", status=2)["error"]["kind"] == "FileError"


def test_ctrl_c_saves_the_model_so_far_and_resume_goes_on(tmp_path, monkeypatch):
    def step_twice(learner, step=Learner.step):
        if learner.clock.steps == 2:
            signal.default_int_handler(signal.SIGINT, None)
        step(learner)

    command = (
        "pretrain",
        "--steps",
        3,
        "-o",
        tmp_path / "model",
        "--curve",
        tmp_path / "curve.csv",
        "--no-probe",
    )
    with monkeypatch.context() as patch:
        patch.setattr(Learner, "step", step_twice)
        report = run(*command)
    assert (report["steps"], report["interrupted"]) == (2, True)
    assert satclr.load_model(tmp_path / "model").settings == satclr.LightSettings()
    assert "--resume" in run(*command, status=2)["error"]["message"]
    assert run(*command, "--resume")["steps"] == 3
    assert sorted(path.name for path in tmp_path.iterdir()) == ["curve.csv", "model"]
    assert read_table(tmp_path / "curve.csv").texts("steps") == ["1", "2", "3"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formulas")
    run("generate", "--count", 40, "-o", folder)
    return folder


def test_fit_then_predict_shows_predictions_as_such(folder, tmp_path):
    predictor, table = tmp_path / "predictor", tmp_path / "out.csv"
    assert run("fit", folder / "labels.csv", "--steps", 2, "-o", predictor)["classes"] == ["SAT", "UNSAT"]
    rows = run("predict", folder, "--model", predictor, "-o", table)["predictions"]
    assert sum(row["predicted"] == ("UNSAT", "SAT")[index % 2] for index, row in enumerate(rows)) >= 36
    assert read_table(table).header == list(rows[0]) == ["file", "predicted", "probability"]
    assert (
        "predicted"
        in CliRunner().invoke(app, ["predict", str(EXAMPLES[0]), "--model", str(predictor)]).stdout
    )
    assert (
        "overwritten"
        in run("fit", folder / "labels.csv", "-o", folder / "labels.csv", status=2)["error"]["message"]
    )


def test_decode_reports_only_solutions(folder):
    report = run("decode", folder)
    assert report["verified"] >= 17
    for result in report["results"]:
        if result["status"] != "UNKNOWN":
            assert read_dimacs(result["file"]).is_satisfied_by(result["solution"])


def test_a_formula_is_the_nearest_neighbour_of_its_copy(folder, tmp_path):
    run("augment", folder / "07.cnf", "--steps", "", "-o", tmp_path / "copy.cnf")
    first, second = run("neighbours", tmp_path / "copy.cnf", "--among", folder, "-k", 2)["neighbours"]
    assert first["neighbour"] == str(folder / "07.cnf")
    assert first["distance"] < 1e-5 < second["distance"]


def test_plot_and_pretrain_take_a_folder(folder, tmp_path):
    assert run("plot", "--labels", folder / "labels.csv", "-o", tmp_path / "plot.png")["files"] == 40
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert "probe_accuracy" not in run("pretrain", "--folder", folder, "--steps", 2, "-o", tmp_path / "model")
    assert "exists already" in run("generate", "-o", folder, status=2)["error"]["message"]


def test_evaluate_says_where_a_claim_fails():
    command = ["evaluate", "augmentations", "--steps", "1", "--seeds", "1", "--tests", "40"]
    assert "DOES NOT HOLD: The best preserving views" in CliRunner().invoke(app, command).stdout
    assert "no study named 'all'" in run("evaluate", "all", status=2)["error"]["message"]


def test_help_loads_neither_torch_nor_numba():
    code = "import sys, satclr.cli; print({'torch', 'numba', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
