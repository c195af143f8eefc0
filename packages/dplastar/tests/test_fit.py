import json
import math
from pathlib import Path

import pytest
import safetensors.torch
import torch
from torch import nn

import dplastar
from combicore import InputError, UnsupportedError
from dplastar import Batches, Stage, fit

PARITY = """
    nn(net, [X], Y, [0, 1]) :: bit(X, Y).
    t(0.2) :: noisy.
    ones(N) :- \\+noisy, bit(tensor(x(0)), A), bit(tensor(x(1)), B), N is A + B.
    ones(_) :- noisy.
"""


def parity_model(seed=0, **options):
    torch.manual_seed(seed)
    network = nn.Sequential(nn.Linear(2, 8), nn.Dropout(0.1), nn.Linear(8, 2), nn.Softmax(1))
    return dplastar.Model(PARITY, {"net": network}, **options)


def examples(count=64):
    points = torch.randn(count, 2, 2, generator=torch.Generator().manual_seed(1))
    return [f"ones({total})" for total in (points[..., 0] > 0).sum(1).tolist()], points


def batches():
    queries, points = examples()
    return Batches(queries, {"x": points}, size=8)


def loader():
    rows = [(query, {"x": row}) for query, row in zip(*examples(), strict=True)]
    return torch.utils.data.DataLoader(rows, batch_size=8, shuffle=True)


def test_training_lowers_the_loss_and_reports_each_epoch():
    model, seen = parity_model(), []
    history = fit(model, loader(), epochs=12, learning_rate=0.05, validation=batches(), on_epoch=seen.append)
    assert seen == history.epochs
    assert [(epoch.steps, epoch.queries) for epoch in seen] == [(8, 64)] * 12
    assert seen[-1].validation < seen[0].validation / 2


def test_targets_are_reached_and_queries_without_proof_are_counted():
    model = dplastar.Model("t(_)::a. t(_)::b. never :- fail.")
    data = Batches(["a", "b", "never", "never"], targets=[0.8, 0.25, 0, 1])
    last = fit(model, data, epochs=200, learning_rate=dplastar.one_cycle(0.1)).epochs[-1]
    assert dict(model.learned_probabilities()) == pytest.approx({"a": 0.8, "b": 0.25}, abs=0.01)
    assert last.unproved == 1
    assert math.isfinite(last.loss)


class Interrupted:
    """Ctrl-C comes instead of one batch."""

    def __init__(self, inner, at):
        self.inner, self.left = inner, at

    def __len__(self):
        return len(self.inner)

    def __iter__(self):
        batches = iter(self.inner)
        for _ in range(len(self)):
            self.left -= 1
            if self.left == 0:
                raise KeyboardInterrupt
            yield next(batches)


@pytest.mark.parametrize("make", [batches, loader])
@pytest.mark.parametrize("at", [3, 13, 17, 22])
def test_a_resumed_curriculum_ends_as_an_unbroken_one_does(make, at, tmp_path):
    def train(data, seed, path=None):
        model = parity_model(seed, top_k=1, explores=True)
        stages = [
            Stage(data, 1.5, learning_rate=0.01, exact=True),
            Stage(data, 2, None, dplastar.one_cycle(0.05)),
        ]
        return model, fit(model, stages, checkpoint=path)

    whole, expected = train(make(), 0)
    assert train(Interrupted(make(), at), 0, tmp_path / "run")[1].interrupted
    for _ in range(2):  # the second finds nothing left to do
        resumed, history = train(make(), 99, tmp_path / "run")
        torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)
        assert [epoch.loss for epoch in history.epochs] == [epoch.loss for epoch in expected.epochs]


def test_weights_survive_a_file_and_wrong_files_change_nothing(tmp_path):
    model, other, path = parity_model(0), parity_model(1), tmp_path / "weights"
    dplastar.save(model, path)
    dplastar.load(other, path)
    torch.testing.assert_close(other.state_dict(), model.state_dict())
    saved = path.read_bytes()
    with pytest.raises(InputError, match="weights alone"):
        fit(other, batches(), checkpoint=path)
    with pytest.raises(InputError, match="another model's"):
        dplastar.load(dplastar.Model("t(_)::a."), path)
    with pytest.raises(InputError, match="other learned clauses"):
        dplastar.load(dplastar.Model(PARITY.replace("noisy", "odd"), other.networks), path)
    assert path.read_bytes() == saved
    for damaged in (saved[:-9], b"text", safetensors.torch.save({"x": torch.ones(1)})):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="not a dplastar model"):
            dplastar.load(other, path)
    path.write_bytes(safetensors.torch.save({}, {"dplastar": json.dumps({"format_version": 2})}))
    with pytest.raises(UnsupportedError, match="upgrade"):
        dplastar.load(other, path)


def test_a_checkpoint_of_other_settings_is_refused(tmp_path):
    fit(parity_model(), batches(), checkpoint=tmp_path / "run", settings="one")
    with pytest.raises(InputError, match="different settings"):
        fit(parity_model(), batches(), checkpoint=tmp_path / "run", settings="two")


def test_a_checkpoint_of_format_1_goes_on(tmp_path):
    path = tmp_path / "run"
    path.write_bytes((Path(__file__).parent / "stored/checkpoint-1.safetensors").read_bytes())
    history = fit(parity_model(), batches(), epochs=4, learning_rate=0.05, checkpoint=path)
    assert [epoch.steps for epoch in history.epochs] == [8] * 4
    assert history.epochs[0].loss == pytest.approx(0.4603624)


@pytest.mark.parametrize("options", [{"epochs": 0}, {"seconds": -1}, {"seconds": math.nan}])
def test_senseless_lengths_are_refused(options):
    with pytest.raises(InputError, match="positive"):
        fit(parity_model(), batches(), **options)
