"""Reading assignments off an encoder's states. Each is checked against its formula before it is reported."""

from collections.abc import Iterable

import numpy as np
import torch

from combicore.arrays import Bools, as_count
from combicore.cnf import CNF, CNFBatch
from combicore.errors import LimitError
from satclr.batches import in_groups
from satclr.embedding import group_literals
from satclr.encoders.base import MAX_ROUNDS, Encoder
from satclr.encoders.graph import FormulaGraph
from satclr.model_file import Model, as_encoder
from satclr.seeds import Purpose, random_stream
from satclr.settings import DECODING_ROUNDS

MAX_VARIABLES = 10**7
"""A solution has a value for every variable that a header declares."""
_ROUNDS_PER_CHECK = 8
_NOISE = 0.1  # variables that a formula treats alike would otherwise get one value for ever


def decode(
    cnfs: CNF | Iterable[CNF], model: Model = None, rounds: int = DECODING_ROUNDS, seed: int = 0
) -> list[Bools | None]:
    """For each formula a verified solution, with `solution[v - 1]` for variable `v`, or None.

    None does not mean that the formula is unsatisfiable.
    """
    encoder, rounds = as_encoder(model), as_count(rounds, "rounds", 1, MAX_ROUNDS)
    rng = random_stream(seed, Purpose.DECODING)
    with torch.inference_mode():
        groups = in_groups(cnfs, group_literals(encoder.device))
        return [solution for group in groups for solution in _decode_group(group, encoder, rounds, rng)]


def _decode_group(
    batch: CNFBatch, encoder: Encoder, rounds: int, rng: np.random.Generator
) -> list[Bools | None]:
    if batch.num_vars.max() > MAX_VARIABLES:
        raise LimitError(f"decoding takes formulas of up to {MAX_VARIABLES:,} variables")
    graph = FormulaGraph.from_cnfs(batch).to(encoder.device)
    literals, *rest = encoder.start(graph)
    state = literals + _NOISE * torch.from_numpy(rng.standard_normal(literals.shape)).to(literals), *rest
    owners, names = graph.owners.cpu().numpy(), graph.names.cpu().numpy()
    solutions: list[Bools | None] = [None] * len(batch)
    unsolved = np.ones(len(batch), np.bool_)
    while rounds > 0 and unsolved.any():
        state, rounds = (
            encoder.advance(graph, state, min(rounds, _ROUNDS_PER_CHECK)),
            rounds - _ROUNDS_PER_CHECK,
        )
        guesses = encoder.guess(state) > 0
        satisfied = _satisfies(graph, guesses).cpu().numpy()
        for formula in np.flatnonzero(unsolved & satisfied.any(axis=1)).tolist():
            is_true = guesses[:, satisfied[formula].argmax()].cpu().numpy()
            solution = np.zeros(batch.num_vars[formula], np.bool_)
            solution[names[is_true & (owners == formula)] - 1] = True
            if batch[formula].is_satisfied_by(solution):
                solutions[formula], unsolved[formula] = solution, False
    return solutions


def _satisfies(graph: FormulaGraph, guesses: torch.Tensor) -> torch.Tensor:
    """For each formula and guess, whether no clause is violated."""
    truth = torch.stack((guesses, ~guesses), dim=1).flatten(0, 1).float()
    return graph.total_by_formula((graph.sum_by_clause(truth) == 0).float()) == 0
