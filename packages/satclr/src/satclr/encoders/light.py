"""The light encoder: a recurrent network on literals, with no state for clauses.

NeuroSAT spends most of its work on an LSTM for every clause. Here a clause only sums and rectifies, so all
matrix products are over literals, of which there are far fewer. Every literal starts from the same state and
follows the same rule, so reordering or negating variables only permutes the states.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from combicore.arrays import as_count
from satclr.encoders.graph import FormulaGraph
from satclr.encoders.messages import clause_messages
from satclr.settings import LightSettings

MAX_WIDTH = 1024
MAX_ROUNDS = 1000
_BLOCK_ROWS = 1024  # even, to keep a variable's literals together, and small enough for the processor's cache
# At the start, short clauses pass a message and long ones do not, as in unit propagation.
_SIGNAL_SCALE, _SIGNAL_BIAS, _CLAUSE_BIAS = 0.5, -0.4, 1.0


class Embeddings(NamedTuple):
    formulas: Tensor
    variables: Tensor
    """A row for each entry of the graph's `owners` and `names`."""


class LightEncoder(nn.Module):
    def __init__(self, settings: LightSettings | None = None) -> None:
        super().__init__()
        settings = settings or LightSettings()
        width = as_count(settings.width, "width", 1, MAX_WIDTH)
        hidden_width = as_count(settings.hidden_width, "hidden_width", 1, MAX_WIDTH)
        self.settings = LightSettings(width, hidden_width, as_count(settings.rounds, "rounds", 1, MAX_ROUNDS))
        self.initial_state = nn.Parameter(torch.randn(width))
        self.signal = nn.Linear(width, width)
        self.clause_bias = nn.Parameter(torch.full((width,), _CLAUSE_BIAS))
        self.hidden = nn.Linear(4 * width, hidden_width)
        self.update = nn.Linear(hidden_width, width)
        self.norm = nn.LayerNorm(width)
        with torch.no_grad():
            self.signal.weight.mul_(_SIGNAL_SCALE)
            self.signal.bias.fill_(_SIGNAL_BIAS)

    def forward(self, graph: FormulaGraph, rounds: int | None = None) -> Embeddings:
        states = self.initial_state.repeat(2 * len(graph.owners), 1)
        for _ in range(self.settings.rounds if rounds is None else rounds):
            messages = clause_messages(self.signal(states), self.clause_bias, graph)
            blocks = map(self._next_states, messages.split(_BLOCK_ROWS), states.split(_BLOCK_ROWS))
            states = torch.cat(list(blocks))
        variables = states.unflatten(0, (-1, 2)).mean(dim=1)
        return Embeddings(graph.mean_by_formula(variables), variables)

    def _next_states(self, messages: Tensor, states: Tensor) -> Tensor:
        # A literal and its negation get rows of one layout, so that even their rounding is the same.
        inputs = torch.cat((messages, _of_negation(messages), states, _of_negation(states)), dim=1)
        return self.norm(states + self.update(self.hidden(inputs).relu_()))


def _of_negation(rows: Tensor) -> Tensor:
    return rows.unflatten(0, (-1, 2)).flip(1).flatten(0, 1)
