import csv
import hashlib
import itertools
import random
import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from dplastar_asking import report, run
from torch import nn

import dplastar
from dplastar.tasks import data
from dplastar.tasks.runs import program_text


@pytest.fixture(autouse=True)
def one_thread():
    """Tests run side by side, and torch's threads would wait for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def blank_digits(tmp_path):
    images, labels, path = np.zeros((8, 28, 28), np.uint8), np.zeros(8, np.uint8), tmp_path / "digits.npz"
    np.savez(path, x_train=images, y_train=labels, x_test=images, y_test=labels)
    return path


def test_digits_are_learned_from_sums_alone(tmp_path):
    command = "train", "addition", "--small", "--epochs", 15, "--no-augment", "--checkpoint", tmp_path / "run"
    first = report(*command)
    assert first["test_accuracy"] > 0.7
    assert report(*command) == first


def test_a_few_labels_start_the_search_off():
    options = "--program", "naive", "--top-k", 1, "--labelled", 50, "--no-augment"
    assert report("train", "addition", "--small", "--epochs", 30, *options)["test_accuracy"] > 0.6


def test_digits_are_learned_from_bags(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "digits.npz"
    labels = rng.integers(10, size=2000)
    images = 255 * rng.integers(2, size=(10, 7, 7)).repeat(4, 1).repeat(4, 2)[labels]
    np.savez(path, x_train=images, y_train=labels, x_test=images[:100], y_test=labels[:100])
    assert report("train", "mil", "--data", path, "--bag-size", 8, "--epochs", 12)["test_accuracy"] == 1


def test_training_reads_an_npz_file(blank_digits):
    command = "train", "addition", "--data", blank_digits
    assert report(*command, "--digits", 2, "--epochs", 20)["test_accuracy"] == 1
    np.savez(blank_digits, x_train=np.zeros((8, 28, 28)), y_train=np.zeros(8))
    assert "no array named x_test" in run(*command, status=2).stderr
    blank_digits.write_text("1,2,3")
    assert "not an .npz file" in run(*command, status=2).stderr


def test_mnist_is_downloaded_once_and_checked(blank_digits, tmp_path, monkeypatch):
    monkeypatch.delenv("COMBI_DATA", raising=False)
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(data, "MNIST_URL", blank_digits.as_uri())
    assert "invalid hash" in run("train", "addition", status=2).stderr
    monkeypatch.setattr(data, "MNIST_SHA256", hashlib.sha256(blank_digits.read_bytes()).hexdigest())
    assert "Downloading" in run("train", "addition", "--epochs", 1).stderr
    blank_digits.unlink()
    assert not run("train", "mil", "--epochs", 1).stderr
    assert "Hand-Written Formulas" in run("train", "hwf", status=2).stderr
    assert "CLUTRR" in run("train", "clutrr", status=2).stderr


def value_of(formula):
    try:
        return eval(formula)
    except ZeroDivisionError:
        return np.nan


def test_formulas_follow_the_usual_precedence():
    symbols = torch.randn(1, 5, 10, dtype=torch.float64, generator=torch.manual_seed(0))
    operators = nn.Sequential(nn.ConstantPad1d((0, -6), 0), nn.Softmax(1))
    networks = {"encoder": nn.Identity(), "digit_net": nn.Softmax(1), "operator_net": operators}
    model = dplastar.Model(program_text("hwf"), networks)
    values = np.array(
        [value_of("".join(f)) for f in itertools.product(*["0123456789", "+-*/"] * 2, "0123456789")]
    )
    chances = torch.einsum(
        "a,b,c,d,e", *[row[: 4 if at % 2 else 10].softmax(0) for at, row in enumerate(symbols[0])]
    )
    for value in (0, 7, -13, 2 / 3, 72.0):
        expected = chances.flatten()[np.abs(values - value) < 1e-4]
        for model.top_k, probability in ((None, expected.sum()), (1, expected.max())):
            torch.testing.assert_close(model([f"formula(5, {value})"], images=symbols).exp()[0], probability)


def test_formulas_are_learned_from_their_values(tmp_path):
    rng, alphabet = random.Random(0), "123+-*"
    images = np.random.default_rng(0).integers(2, size=(len(alphabet), 5, 5)).repeat(9, 1).repeat(9, 2)
    arrays = {"images": images}
    for split, lengths in (("train", [1, 3, 3, 5] * 40), ("test", [7] * 20)):
        formulas = ["".join(rng.choice("+-*" if at % 2 else "123") for at in range(n)) for n in lengths]
        arrays[f"{split}_image_ids"] = [[*map(alphabet.index, f), *[-1] * (7 - len(f))] for f in formulas]
        arrays[f"{split}_result"] = list(map(value_of, formulas))
    np.savez(tmp_path / "hwf.npz", **arrays)
    assert report("train", "hwf", "--data", tmp_path, "--epochs", 12)["test_accuracy"] == 1
    arrays["test_image_ids"][0][-1] = -1
    np.savez(tmp_path / "hwf.npz", **arrays)
    assert "odd number of images" in run("train", "hwf", "--data", tmp_path, status=2).stderr


def write_stories(path, chains):
    """Each chain is kinship words from P0 on, and what the last person is to P0."""
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["story", "query", "target"])
        for *words, target in map(str.split, chains):
            sentences = [f"[P{at + 1}] is the {word} of [P{at}]." for at, word in enumerate(words)]
            writer.writerow([" ".join(sentences[::-1]), f"('P0', 'P{len(words)}')", target])


def test_short_stories_teach_long_ones(tmp_path):
    short = ["son son grandson", "son sister daughter", "sister sister sister", "sister son nephew"]
    write_stories(tmp_path / "a_train.csv", short * 8)
    write_stories(
        tmp_path / "long_test.csv", ["sister sister sister son nephew", "son son sister granddaughter"]
    )
    assert report("train", "clutrr", "--data", tmp_path, "--epochs", 60)["accuracy_long"] == 1
    (tmp_path / "long_test.csv").write_text("story,query,target\n[A] sleeps.,\"('A', 'B')\",son\n")
    assert "long_test.csv:2: each sentence" in run("train", "clutrr", "--data", tmp_path, status=2).stderr


def test_the_short_example_learns(blank_digits, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["mnist_addition.py", str(blank_digits)])
    images, labels = np.full((640, 28, 28), 255, np.uint8), np.full(640, 9)
    np.savez(blank_digits, x_train=images, y_train=labels, x_test=images, y_test=labels)
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / "mnist_addition.py"))
    assert capsys.readouterr().out.startswith("100.0%")
