"""The light encoder: a recurrent network on literals, whose clauses only multiply and remember.

NeuroSAT spends most of its work on an LSTM for every clause. Here all matrix products are over literals, of
which there are far fewer. A clause multiplies its literals' gates, which weighs clauses of every width as
probability does, and keeps a fading sum of those products, which lets states leave a local optimum.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from combicore.arrays import as_count
from satclr.compiled import light_rounds
from satclr.compiled.lanes import LANES, MAX_LOGIT
from satclr.compiled.norms import NORM_EPSILON
from satclr.encoders.base import MAX_ROUNDS, MAX_WIDTH, Encoder, State
from satclr.encoders.graph import FormulaGraph, suits_kernels
from satclr.settings import LightSettings

_DECAY_LOGITS = (0.0, 3.5)  # at the start, memories last from 2 to 34 rounds


class LightEncoder(Encoder):
    def __init__(self, settings: LightSettings | None = None) -> None:
        settings = settings or LightSettings()
        width = as_count(settings.width, "width", 1, MAX_WIDTH)
        hidden_width = as_count(settings.hidden_width, "hidden_width", 1, MAX_WIDTH)
        rounds = as_count(settings.rounds, "rounds", 1, MAX_ROUNDS)
        super().__init__(LightSettings(width, hidden_width, rounds), 2 * width)
        self.initial_state = nn.Parameter(torch.randn(width))
        self.signal = nn.Linear(width, width)
        self.decay = nn.Parameter(torch.linspace(*_DECAY_LOGITS, width))
        self.gain = nn.Parameter(torch.zeros(width))
        self.even = nn.Linear(2 * width, hidden_width)
        self.odd = nn.Linear(2 * width, hidden_width, bias=False)
        self.update = nn.Linear(hidden_width, width, bias=False)

    def start(self, graph: FormulaGraph) -> State:
        memory = self.initial_state.new_zeros(()).expand(len(graph.clause_owners), self.settings.width)
        return self.initial_state.expand(2 * len(graph.owners), -1), memory

    def advance(self, graph: FormulaGraph, state: State, rounds: int) -> State:
        states, memory = state
        if suits_kernels(states) and self.update.in_features % LANES == 0:
            signal = self.signal.weight.T, self.signal.bias[None], self._rates()
            update = self.even.weight.T, self.even.bias[None], self.odd.weight.T, self.update.weight.T
            return light_rounds.advance(graph, states, memory, rounds, *signal, *update)
        for _ in range(rounds):
            states, memory = self.plain_round(graph, states, memory)
        return states, memory

    def plain_round(self, graph: FormulaGraph, states: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """One round in torch, for any device. The compiled rounds compute the same."""
        log_falsity = functional.logsigmoid(self.signal(states).clamp(-MAX_LOGIT, MAX_LOGIT))
        violation = graph.sum_by_clause(log_falsity).exp()
        messages = graph.sum_by_literal(violation * (1 + memory)) / log_falsity.exp()
        plain, negated = torch.cat((messages, states), dim=1).unflatten(0, (-1, 2)).unbind(1)
        even, odd = self.even(plain + negated), self.odd(plain - negated)
        hidden = torch.stack((even + odd, even - odd), dim=1).flatten(0, 1).relu()
        states = functional.rms_norm(states + self.update(hidden), states.shape[1:], eps=NORM_EPSILON)
        decay, gain = self._rates()
        return states, decay * memory + gain * violation

    def pool(self, graph: FormulaGraph, variables: Tensor) -> Tensor:
        # One troubled variable can decide a formula, and vanishes in the mean of many.
        return torch.cat((graph.mean_by_formula(variables), graph.max_by_formula(variables)), dim=1)

    def _rates(self) -> Tensor:
        return torch.stack((self.decay.sigmoid(), self.gain.exp()))
