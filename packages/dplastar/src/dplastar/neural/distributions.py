"""The probabilities of random variables as tensors: from networks, from parameters, or fixed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from combicore.errors import InputError
from dplastar.loading.probabilities import LEARNED, NEURAL_CHOICE, chance_of
from dplastar.loading.rules import Rule
from dplastar.neural.tensors import Evaluator, Expression, Item, expression_of
from dplastar.runtime.evaluation import evaluate
from dplastar.runtime.session import Session
from dplastar.runtime.weights import chance_behind, fixed_probability, with_remainder
from dplastar.syntax.terms import Term, Value, arguments, signature

_NETWORK_TOLERANCE = 1e-3


class Kind(NamedTuple):
    """Distributions of one kind are worked out together."""

    size: int
    is_neural: bool = False
    learned_clause: int | None = None


class Distribution(NamedTuple):
    kind: Kind
    parts: tuple[Expression | float, ...]
    """The network's call, or the probability of each head."""


def _is_learned(weight: Value) -> bool:
    return signature(weight) in ((LEARNED, 0), (LEARNED, 1))


def distribution_of(session: Session, variable: int) -> Distribution:
    row = session.machine.formula.variables[variable]
    if row.key not in session.memo:
        session.memo[row.key] = _read_distribution(session, variable)
    return session.memo[row.key]


def _read_distribution(session: Session, variable: int) -> Distribution:
    row = session.machine.formula.variables[variable]
    term = session.term(row.distribution)
    weights = arguments(term)
    if signature(term)[0] == NEURAL_CHOICE:
        return Distribution(Kind(row.size, is_neural=True), (expression_of(Term("tensor", weights[0])),))
    if any(map(_is_learned, weights)):
        return Distribution(Kind(row.size, learned_clause=chance_behind(session, variable)[0]), ())
    parts = [expression_of(w) if signature(w) == ("tensor", 1) else float(evaluate(w)) for w in weights]
    with_remainder([part for part in parts if isinstance(part, float)])
    return Distribution(Kind(row.size), tuple(parts))


class LearnedProbabilities(nn.Module):
    """The `t(...)` heads of one clause. With "no head", they share what its fixed heads leave.

    Heads written `t(_)` start with equal shares of what is left, or at 0.5 for a lone one.
    """

    fixed: Tensor
    learned: Tensor

    def __init__(self, weights: Sequence[Value]) -> None:
        super().__init__()
        known = [0.0 if weight == LEARNED else fixed_probability(weight) for weight in weights]
        share = (1 - sum(known)) / max(weights.count(LEARNED), 1) if len(weights) > 1 else 0.5
        start = with_remainder([share if w == LEARNED else p for w, p in zip(weights, known, strict=True)])
        learned = torch.tensor([*map(_is_learned, weights), len(weights) == 1 or start[-1] > 0])
        self.register_buffer("learned", learned)
        self.register_buffer("fixed", torch.tensor(start) * ~learned)
        self.logits = nn.Parameter(torch.tensor(start).clamp_min(torch.finfo().eps).log())

    def forward(self) -> Tensor:
        shares = self.logits.masked_fill(~self.learned, -torch.inf).softmax(0)
        return self.fixed + (1 - self.fixed.sum()) * shares


def learned_probabilities(rules: Sequence[Rule]) -> nn.ModuleDict:
    """By the number of their clause."""
    return nn.ModuleDict(
        {
            str(number): LearnedProbabilities(chance_of(rule).distribution.args)
            for number, rule in enumerate(rules)
            if any(map(_is_learned, rule.probabilities))
        }
    )


def _outputs(evaluator: Evaluator, items: list[Item], width: int) -> Tensor:
    outputs = evaluator(items).double().cpu()
    if outputs.numel() != len(items) * width:
        raise InputError(f"expected {width} probabilities, got a tensor of shape {tuple(outputs.shape[1:])}")
    return outputs.reshape(-1, width)


def _with_remainder(evaluator: Evaluator, parts: list[tuple[int, Any]], size: int) -> Tensor:
    values = torch.tensor(
        [part if isinstance(part, float) else 0.0 for _, part in parts], dtype=torch.float64
    )
    computed = [index for index, (_, part) in enumerate(parts) if isinstance(part, Expression)]
    if computed:
        values[computed] = _outputs(evaluator, [parts[index] for index in computed], 1).flatten()
    heads = values.reshape(-1, size - 1)
    return torch.cat((heads, 1 - heads.sum(1, keepdim=True)), 1)


def probabilities(
    items: Sequence[tuple[int, Distribution]], evaluator: Evaluator, learned: nn.ModuleDict
) -> Tensor:
    """A row for each example and distribution, all of one kind."""
    size, is_neural, clause = items[0][1].kind
    if clause is not None:
        return learned[str(clause)]().double().cpu().expand(len(items), size)
    parts: list[Any] = [(example, part) for example, distribution in items for part in distribution.parts]
    rows = _outputs(evaluator, parts, size) if is_neural else _with_remainder(evaluator, parts, size)
    if not ((rows.min() >= -_NETWORK_TOLERANCE) & ((rows.sum(1) - 1).abs().max() <= _NETWORK_TOLERANCE)):
        raise InputError(
            "a network must return probabilities: end it with a softmax, or a sigmoid for a fact"
        )
    return rows.clamp_min(0)
