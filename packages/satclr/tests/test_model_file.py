import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

import satclr
from combicore import CNF, FileError, InputError, UnsupportedError

STORED = Path(__file__).parent / "stored"
FORMULA = CNF.from_lists([[1, -2], [2, 3, -4], [-1], [4, 2]])
SMALL = {"width": 4, "hidden_width": 6, "rounds": 3}


@pytest.mark.parametrize("encoder", [satclr.LightEncoder(), satclr.NeuroSAT(satclr.NeuroSATSettings(4, 3))])
def test_a_saved_model_gives_the_same_embeddings(tmp_path, encoder):
    satclr.save_model(encoder, tmp_path / "model")
    assert np.array_equal(satclr.embed(FORMULA, tmp_path / "model"), satclr.embed(FORMULA, encoder))


def test_format_1_keeps_its_meaning():
    expected = json.loads((STORED / "format-1.json").read_text())
    cnf = CNF.from_lists(expected["clauses"])
    np.testing.assert_allclose(
        satclr.embed(cnf, STORED / "format-1.safetensors"), expected["embedding"], atol=1e-5
    )
    predictor = satclr.load_predictor(STORED / "format-1-neurosat-predictor.safetensors")
    assert predictor.classes == ["easy", "hard"]
    np.testing.assert_allclose(predictor.probabilities(cnf), expected["probabilities"], atol=1e-4)


def test_a_format_1_checkpoint_resumes(tmp_path):
    checkpoint = shutil.copy(STORED / "format-1.checkpoint", tmp_path)
    training = satclr.Training(
        **json.loads((STORED / "format-1.json").read_text())["training"],
        encoder=satclr.LightSettings(**SMALL),
    )
    shares = []
    assert satclr.pretrain(training, shares.append, checkpoint).steps == 4
    assert shares == [0.75, 1]


@pytest.mark.parametrize(
    ("description", "weights", "error", "cause"),
    [
        ({"format_version": 2}, {}, UnsupportedError, "version 2"),
        ({"encoder": "gcn"}, {}, UnsupportedError, "gcn"),
        ({"settings": SMALL | {"width": 10**9}}, {}, InputError, "width must be"),
        ({"settings": SMALL | {"width": 5}}, {}, InputError, "size mismatch"),
        ({"settings": None}, {}, InputError, "damaged"),
        ({}, {"encoder.gain": torch.full((4,), torch.nan)}, InputError, "not finite"),
    ],
)
def test_unusable_models_are_refused(tmp_path, description, weights, error, cause):
    description = {"format_version": 1, "encoder": "light", "settings": SMALL} | description
    weights = safetensors.torch.load_file(STORED / "format-1.safetensors") | weights
    safetensors.torch.save_file(weights, tmp_path / "model", {"satclr": json.dumps(description)})
    with pytest.raises(error, match=cause):
        satclr.load_model(tmp_path / "model")


def test_other_files_are_refused(tmp_path):
    path = tmp_path / "model"
    with pytest.raises(FileError, match="No such file"):
        satclr.load_model(path)
    path.write_bytes((STORED / "format-1.safetensors").read_bytes()[:-8])
    with pytest.raises(InputError, match="not a satclr model, or it is damaged"):
        satclr.load_model(path)
    safetensors.torch.save_file({"weight": torch.zeros(1)}, path)
    with pytest.raises(InputError, match="not a satclr model"):
        satclr.load_model(path)
