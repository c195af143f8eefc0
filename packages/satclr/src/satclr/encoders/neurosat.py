"""NeuroSAT (Selsam and others), the paper's encoder: literals and clauses each keep an LSTM state.

A message's last linear layer, the sum over edges and the LSTM's input layer are all linear. `advance`
multiplies the two layers into one and applies it on the literals' side of the sum, which has fewer rows.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from combicore.arrays import as_count
from satclr.compiled.linear import linear
from satclr.compiled.lstm import CELL, GATES, KEEP, lstm_step
from satclr.compiled.norms import NORM_EPSILON
from satclr.encoders.base import MAX_ROUNDS, MAX_WIDTH, Encoder, State, of_negation
from satclr.encoders.graph import FormulaGraph, suits_kernels
from satclr.settings import NeuroSATSettings

_FORGET_BIAS = 1.0

Sum = Callable[[Tensor], Tensor]


class _Message(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(width, width), nn.Linear(width, width)

    def forward(self, states: Tensor) -> Tensor:
        return self.second(self.first(states).relu())

    def hidden(self, states: Tensor) -> Tensor:
        return linear(states, self.first.weight).add_(self.first.bias).relu_()


class _NormedLSTM(nn.Module):
    """An LSTM cell with a layer norm on each gate (input, forget, output, candidate) and on the cell."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.gates = nn.Linear(inputs + width, GATES * width, bias=False)
        # Flat, because the optimiser treats matrices as linear maps.
        self.scales = nn.Parameter(torch.ones(GATES + 1, width).flatten())
        self.shifts = nn.Parameter(
            torch.zeros(GATES + 1, width).index_fill(0, torch.tensor(KEEP), _FORGET_BIAS).flatten()
        )

    def forward(self, inputs: Tensor, states: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
        return self._plain_step(self.gates(torch.cat((inputs, states), dim=1)), cells)

    def step(self, gates: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
        """The new states and cells. `gates` is used up."""
        if suits_kernels(cells):
            return lstm_step(gates, cells, self.scales.view(GATES + 1, -1), self.shifts.view(GATES + 1, -1))
        return self._plain_step(gates, cells)

    def _plain_step(self, gates: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
        scales, shifts = self.scales.chunk(GATES + 1), self.shifts.chunk(GATES + 1)

        def norm(rows: Tensor, part: int) -> Tensor:
            return functional.layer_norm(rows, rows.shape[1:], scales[part], shifts[part], NORM_EPSILON)

        write, keep, show, candidate = map(norm, gates.chunk(GATES, dim=1), range(GATES))
        cells = norm(torch.addcmul(keep.sigmoid() * cells, write.sigmoid(), candidate.tanh()), CELL)
        return show.sigmoid() * cells.tanh(), cells


class NeuroSAT(Encoder):
    def __init__(self, settings: NeuroSATSettings | None = None) -> None:
        settings = settings or NeuroSATSettings()
        width = as_count(settings.width, "width", 1, MAX_WIDTH)
        super().__init__(NeuroSATSettings(width, as_count(settings.rounds, "rounds", 1, MAX_ROUNDS)), width)
        self.initial_literal = nn.Parameter(torch.randn(width) / width**0.5)
        self.initial_clause = nn.Parameter(torch.randn(width) / width**0.5)
        self.literal_message, self.clause_message = _Message(width), _Message(width)
        self.clause_lstm, self.literal_lstm = _NormedLSTM(width, width), _NormedLSTM(2 * width, width)

    def start(self, graph: FormulaGraph) -> State:
        literals = self.initial_literal.repeat(2 * len(graph.owners), 1)
        clauses = self.initial_clause.repeat(len(graph.clause_owners), 1)
        return literals, torch.zeros_like(literals), clauses, torch.zeros_like(clauses)

    def plain_round(self, state: State, sum_by_clause: Sum, sum_by_literal: Sum) -> State:
        """One round as the paper writes it. `advance` computes the same."""
        literals, literal_cells, clauses, clause_cells = state
        heard = sum_by_clause(self.literal_message(literals))
        clauses, clause_cells = self.clause_lstm(heard, clauses, clause_cells)
        heard = torch.cat((sum_by_literal(self.clause_message(clauses)), of_negation(literals)), dim=1)
        return *self.literal_lstm(heard, literals, literal_cells), clauses, clause_cells

    def advance(self, graph: FormulaGraph, state: State, rounds: int) -> State:
        literals, literal_cells, clauses, clause_cells = state
        width = self.settings.width
        to_clause, clause_bias, clause_own = _fold(self.literal_message, self.clause_lstm, width)
        to_literal, literal_bias, literal_own = _fold(self.clause_message, self.literal_lstm, width)
        literal_weight = torch.cat((to_literal, literal_own), dim=1)
        literal_bias = graph.starts.diff()[:, None] * literal_bias
        for _ in range(rounds):
            sent = linear(self.literal_message.hidden(literals), to_clause).add_(clause_bias)
            gates = linear(clauses, clause_own).add_(graph.sum_by_clause(sent))
            clauses, clause_cells = self.clause_lstm.step(gates, clause_cells)
            heard = graph.sum_by_literal(self.clause_message.hidden(clauses))
            gates = linear(torch.cat((heard, of_negation(literals), literals), dim=1), literal_weight)
            literals, literal_cells = self.literal_lstm.step(gates.add_(literal_bias), literal_cells)
        return literals, literal_cells, clauses, clause_cells


def _fold(message: _Message, lstm: _NormedLSTM, width: int) -> tuple[Tensor, Tensor, Tensor]:
    """The weight and bias from a message's hidden layer to the gates, and the gates' other weights."""
    heard, own = lstm.gates.weight[:, :width], lstm.gates.weight[:, width:]
    return heard @ message.second.weight, heard @ message.second.bias, own.contiguous()
