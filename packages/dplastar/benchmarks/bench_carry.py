"""Exact inference on the carry program, with grounding and compilation for every query."""

import itertools
import random

import numpy as np
import torch

from benchkit import Row, time_call
from dplastar import Model
from dplastar.tasks.addition import addition_query
from dplastar.tasks.runs import program_text

BATCH = 32


def by_dynamic_programming(outputs, total):
    carries = np.array([1.0, 0.0])
    for top, bottom in zip(*np.split(outputs, 2), strict=True):
        column = np.convolve(np.convolve(top, bottom), carries)
        carries, total = column[total % 10 :: 10], total // 10
    return np.log(carries[total])


def rows(setting):
    torch.manual_seed(0)
    rng = random.Random(0)
    for digits in (4, 15):
        outputs = torch.rand(BATCH, 2 * digits, 10, dtype=torch.float64).softmax(2).requires_grad_()
        model = Model(program_text("carry"), {"digit_net": torch.nn.Identity()})
        totals = itertools.count(rng.randrange(10**digits))

        def step(digits=digits, outputs=outputs, model=model, totals=totals):
            """No sum comes twice, so no circuit is reused."""
            batch = [next(totals) * 7919 % (2 * 10**digits - 1) for _ in range(BATCH)]
            log_probabilities = model([addition_query(digits, total) for total in batch], images=outputs)
            log_probabilities.sum().backward()
            return batch, log_probabilities.tolist()

        step()
        timing = time_call(step, repeats=10 if setting.quick else 100)
        batch, ours = timing.result
        assert np.allclose(ours, list(map(by_dynamic_programming, outputs.detach().numpy(), batch)))
        yield Row(
            f"carry N={digits}, exact: ground, compile, forward and backward",
            "ms a query",
            1000 * timing.seconds / BATCH,
            target="0.75 ms" if digits == 15 else "",
            peak_mb=timing.peak_mb,
            note="through Model, without the network",
        )
