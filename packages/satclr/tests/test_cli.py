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
from satclr import pretraining
from satclr.cli import app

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
        (["--family", "uniform"], "'uniform'"),
        (["--views", "drop"], "'drop'"),
        (["--variables", 1], "variables"),
    ],
)
def test_pretrain_refuses_by_name(tmp_path, words, cause):
    assert cause in run("pretrain", *words, "-o", tmp_path / "model", status=2)["error"]["message"]
    assert not list(tmp_path.iterdir())


def test_a_missing_folder_is_refused_before_training(tmp_path):
    assert run("pretrain", "-o", tmp_path / "missing" / "model", status=2)["error"]["kind"] == "FileError"


def test_ctrl_c_saves_the_model_so_far(tmp_path, monkeypatch):
    def schedule(step, done):
        if step == 2:
            signal.default_int_handler(signal.SIGINT, None)
        return 1

    monkeypatch.setattr(pretraining, "_schedule", schedule)
    report = run("pretrain", "-o", tmp_path / "model")
    assert (report["steps"], report["interrupted"]) == (2, True)
    assert satclr.load_model(tmp_path / "model").settings == satclr.LightSettings()


def test_help_loads_neither_torch_nor_numba():
    code = "import sys, satclr.cli; print({'torch', 'numba', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
