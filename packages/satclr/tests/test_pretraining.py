import math

import numpy as np
import pytest
import torch

import satclr
from combicore import InputError
from satclr.contrast import contrastive_loss


def test_the_loss_is_nt_xent():
    projections, temperature = torch.randn(6, 3, generator=torch.Generator().manual_seed(0)), 0.5
    weights = [
        [math.exp(torch.cosine_similarity(a, b, 0) / temperature) for b in projections] for a in projections
    ]
    partners = [1, 0, 3, 2, 5, 4]
    terms = [-math.log(row[partners[view]] / (sum(row) - row[view])) for view, row in enumerate(weights)]
    assert contrastive_loss(projections, temperature).item() == pytest.approx(np.mean(terms), abs=1e-5)


def test_the_loss_falls():
    losses = satclr.pretrain(satclr.Training(steps=100)).losses
    assert np.mean(losses[-20:]) < np.mean(losses[:5]) - 0.3


def test_the_shipped_weights_make_100_labels_useful_and_untrained_ones_do_not():
    torch.manual_seed(0)
    assert satclr.probe_accuracy(tests=400) > 0.85
    assert satclr.probe_accuracy(satclr.LightEncoder(), tests=400) < 0.6


def test_a_seed_repeats_the_weights_and_leaves_torch_as_it_was():
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    runs = [satclr.pretrain(satclr.Training(steps=3, seed=seed)) for seed in (1, 1, 2)]
    first, again, other = (run.encoder.hidden.weight for run in runs)
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    assert torch.equal(state, torch.get_rng_state())
    assert threads == torch.get_num_threads()


def test_ctrl_c_returns_the_encoder_so_far():
    def interrupt(done):
        if done >= 0.03:
            raise KeyboardInterrupt

    result = satclr.pretrain(satclr.Training(steps=100), interrupt)
    assert (result.steps, result.interrupted) == (3, True)


def test_views_may_be_empty_formulas():
    assert np.isfinite(satclr.pretrain(satclr.Training(steps=2, variables=2, views="ve:1")).losses).all()


@pytest.mark.parametrize(
    "setting",
    [{"seconds": 0}, {"seconds": math.nan}, {"steps": 0}, {"batch_size": 1}, {"max_rounds": 1}, {"seed": -1}],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(InputError, match=f"{next(iter(setting))} must be"):
        satclr.pretrain(satclr.Training(**setting))
