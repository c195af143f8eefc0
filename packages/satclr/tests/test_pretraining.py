import json
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from satclr_brute_force import variables_in

import satclr
from combicore import CNF, InputError, write_dimacs
from satclr.training.objectives import contrastive_loss
from satclr.training.sources import source_of


def test_the_loss_is_nt_xent():
    projections, temperature = torch.randn(6, 3, generator=torch.Generator().manual_seed(0)), 0.5
    weights = [
        [math.exp(torch.cosine_similarity(a, b, 0) / temperature) for b in projections] for a in projections
    ]
    partners = [3, 4, 5, 0, 1, 2]
    terms = [-math.log(row[partners[view]] / (sum(row) - row[view])) for view, row in enumerate(weights)]
    assert contrastive_loss(projections, temperature).item() == pytest.approx(np.mean(terms), abs=1e-5)


@pytest.mark.parametrize("share", [0, 0.85])
def test_a_short_run_makes_100_labels_useful(share):
    result = satclr.pretrain(satclr.Training(steps=200, assignment_share=share), monitor=lambda encoder: 0.5)
    assert satclr.probe_accuracy(result.encoder, tests=400) > 0.8
    assert [(point.steps, point.score) for point in result.curve] == [
        (steps, 0.5) for steps in range(10, 201, 10)
    ]
    assert result.curve[-1].loss == pytest.approx(np.mean(result.losses[-10:]))
    assert result.curve[-1].loss < result.curve[0].loss - 0.2


def test_neurosat_learns():
    losses = satclr.pretrain(
        satclr.Training(
            steps=50, rounds=3, free_rounds=0, assignment_share=0, encoder=satclr.NeuroSATSettings(32)
        )
    ).losses
    assert np.mean(losses[-10:]) < np.mean(losses[:5]) - 0.2


def test_the_shipped_weights_make_100_labels_useful_and_untrained_ones_do_not():
    torch.manual_seed(0)
    assert satclr.probe_accuracy(tests=400) > 0.975
    assert satclr.probe_accuracy(satclr.LightEncoder(), tests=400) < 0.7


def test_a_seed_repeats_the_weights_and_leaves_torch_as_it_was():
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    runs = [satclr.pretrain(satclr.Training(steps=3, seed=seed)) for seed in (1, 1, 2)]
    first, again, other = (run.encoder.even.weight for run in runs)
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    assert torch.equal(state, torch.get_rng_state())
    assert threads == torch.get_num_threads()


def test_a_run_resumed_after_ctrl_c_ends_as_an_unbroken_one(tmp_path):
    def interrupt(done):
        if done >= 0.5:
            raise KeyboardInterrupt

    training, checkpoint = satclr.Training(steps=6, family="sr,uniform", max_variables=14), tmp_path / "run"
    stopped = satclr.pretrain(training, interrupt, checkpoint)
    assert (stopped.steps, stopped.interrupted) == (3, True)
    with pytest.raises(InputError, match="run has seed 0, not 1"):
        satclr.pretrain(replace(training, seed=1), checkpoint=checkpoint)
    resumed, unbroken = satclr.pretrain(training, checkpoint=checkpoint), satclr.pretrain(training)
    assert resumed.losses == unbroken.losses
    torch.testing.assert_close(resumed.encoder.state_dict(), unbroken.encoder.state_dict(), rtol=0, atol=0)


def test_a_model_is_not_overwritten_as_a_checkpoint(tmp_path):
    satclr.save_model(satclr.load_model(), tmp_path / "model")
    with pytest.raises(InputError, match="no checkpoint"):
        satclr.pretrain(satclr.Training(steps=1), checkpoint=tmp_path / "model")


def test_a_folder_gives_small_formulas_whole_and_large_ones_in_pieces(tmp_path):
    small = satclr.generate("sr", 4, variables=5).formulas
    cycle = CNF.from_lists([[-variable, variable % 5000 + 1] for variable in range(1, 5001)])
    (tmp_path / "deeper").mkdir()
    (tmp_path / "notes.txt").write_text("not a formula")
    for index, cnf in enumerate([*small, cycle, CNF.from_lists([])]):
        write_dimacs(cnf, tmp_path / "deeper" / f"{index}.CNF.gz")
    training = satclr.Training(folder=tmp_path, piece_literals=1000, steps=2, start_from="shipped")
    batch = source_of(training)(0, np.random.default_rng(0))
    pieces = [cnf for cnf in batch if cnf.num_vars == 5000]
    assert [(cnf.num_clauses, len(variables_in(cnf))) for cnf in pieces] == [(500, 501)] * 10
    assert sorted(sorted(cnf) for cnf in batch if cnf.num_vars == 5) == sorted(map(sorted, small))
    trained, shipped = satclr.pretrain(training).encoder.even.weight, satclr.load_model().even.weight
    assert 0 < (trained - shipped).abs().max() < 0.01


def test_a_folder_without_two_formulas_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no"):
        satclr.pretrain(satclr.Training(folder=tmp_path))
    (tmp_path / "one.cnf").write_text("1 2 0\n")
    with pytest.raises(InputError, match="at least two"):
        satclr.pretrain(satclr.Training(folder=tmp_path))


def test_two_processes_draw_their_own_batches_and_end_with_one_encoder(tmp_path):
    program = f"""
import json, satclr
result = satclr.pretrain(satclr.Training(seconds=0.2, batch_size=4))
with open(rf"{tmp_path}/{{result.rank}}.json", "w") as file:
    json.dump([result.losses, result.encoder.even.weight.tolist()], file)
"""
    (tmp_path / "train.py").write_text(program)
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    local = ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    subprocess.run([*launch, *local, tmp_path / "train.py"], check=True, timeout=100)
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2))
    assert len(first[0]) == len(second[0]) > 1
    assert first[0] != second[0]
    assert first[1] == second[1]


def test_views_may_be_empty_formulas():
    assert np.isfinite(satclr.pretrain(satclr.Training(steps=2, variables=2, views="ve:1")).losses).all()


@pytest.mark.parametrize(
    "setting",
    [
        {"seconds": 0},
        {"seconds": math.nan},
        {"steps": 0},
        {"batch_size": 1},
        {"rounds": 0},
        {"assignment_share": 2},
        {"max_variables": 5},
        {"seed": -1},
    ],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(InputError, match=f"{next(iter(setting))} must be"):
        satclr.pretrain(satclr.Training(**setting))
