"""What both encoders are: rounds of messages that share their weights, and a readout.

Every literal starts from the same state and follows the same rule, so reordering or negating variables only
permutes the states.
"""

import os
from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor, nn

from satclr.encoders.graph import FormulaGraph
from satclr.settings import EncoderSettings

MAX_WIDTH = 1024
MAX_ROUNDS = 10_000
GUESSES = 8
"""How many assignments an encoder proposes at once."""

State = tuple[Tensor, ...]
"""The first tensor has a row for each literal. The others are the encoder's own affair."""

# A forked worker inherits OpenMP's pool without its threads, and would wait for them for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


class Embeddings(NamedTuple):
    formulas: Tensor
    variables: Tensor
    """A row for each entry of the graph's `owners` and `names`."""


class Encoder(nn.Module, ABC):
    def __init__(self, settings: EncoderSettings, dimensions: int) -> None:
        super().__init__()
        self.settings = settings
        self.dimensions = dimensions
        self.vote = nn.Linear(settings.width, GUESSES, bias=False)

    @property
    def device(self) -> torch.device:
        return self.vote.weight.device

    def forward(self, graph: FormulaGraph, rounds: int | None = None) -> Embeddings:
        rounds = self.settings.rounds if rounds is None else rounds
        return self.read(graph, self.advance(graph, self.start(graph), rounds))

    @abstractmethod
    def start(self, graph: FormulaGraph) -> State: ...

    @abstractmethod
    def advance(self, graph: FormulaGraph, state: State, rounds: int) -> State: ...

    def state_after(self, graph: FormulaGraph, rounds: int) -> State:
        """The state after `rounds` that gradients do not pass through."""
        with torch.set_grad_enabled(torch.is_grad_enabled() and not rounds):
            return self.advance(graph, self.start(graph), rounds) if rounds else self.start(graph)

    def read(self, graph: FormulaGraph, state: State) -> Embeddings:
        variables = (state[0][0::2] + state[0][1::2]) / 2
        return Embeddings(self.pool(graph, variables), variables)

    def pool(self, graph: FormulaGraph, variables: Tensor) -> Tensor:
        return graph.mean_by_formula(variables)

    def guess(self, state: State) -> Tensor:
        """For each variable, the logit of its being true in each of GUESSES assignments."""
        return self.vote(state[0][0::2] - state[0][1::2])


def of_negation(rows: Tensor) -> Tensor:
    return rows.unflatten(0, (-1, 2)).flip(1).flatten(0, 1)
