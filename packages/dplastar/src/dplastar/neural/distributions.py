"""The probabilities of random variables as tensors: from networks, from parameters, or fixed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from combicore.arrays import Floats, Int64s
from combicore.errors import InputError
from dplastar.loading.probabilities import LEARNED, chance_of
from dplastar.loading.rules import Rule
from dplastar.neural.kept_terms import KeptTerms
from dplastar.neural.tape import Recipe, Tape
from dplastar.runtime.evaluation import evaluate
from dplastar.runtime.weights import fixed_probability, with_remainder
from dplastar.syntax.terms import Value, arguments, signature

_TOLERANCE = 1e-3


class Kind(NamedTuple):
    """The variables of one kind are worked out together."""

    size: int
    network: str | None = None
    """Of a neural disjunction or a neural fact."""
    is_disjunction: bool = False
    """Whether the network gives the probability of every value."""
    learned_clause: int | None = None


def _is_learned(weight: Value) -> bool:
    return signature(weight) in ((LEARNED, 0), (LEARNED, 1))


def kind_of(clause: int, rule: Rule) -> Kind:
    weight, size = rule.probabilities[0], len(rule.heads) + 1
    if signature(weight) == ("nn", 4):
        return Kind(len(chance_of(rule).distribution.args) - 1, str(arguments(weight)[0]), True)
    if signature(weight) == ("nn", 2) and len(rule.heads) == 1:
        return Kind(size, str(arguments(weight)[0]))
    return Kind(size, learned_clause=clause if any(map(_is_learned, rule.probabilities)) else None)


class LearnedProbabilities(nn.Module):
    """The `t(...)` heads of one clause. With "no head", they share what its fixed heads leave.

    Heads written `t(_)` start with equal shares of what is left, or at 0.5 for a lone one.
    """

    fixed: Tensor
    learned: Tensor

    def __init__(self, rule: Rule) -> None:
        super().__init__()
        self.heads, weights = rule.heads, chance_of(rule).distribution.args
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


def tensors_in(
    terms: KeptTerms, kind: Kind, examples: Int64s, distributions: Int64s
) -> tuple[Int64s, Int64s]:
    """The examples and expressions that distributions of a kind are made of, head by head."""
    if kind.is_disjunction:
        return examples, terms.argument(distributions, 0)
    heads = _heads(terms, kind, distributions)
    is_tensor = terms.functors(heads) == terms.tensor
    return np.tile(examples, kind.size - 1)[is_tensor], terms.argument(heads[is_tensor], 0)


def _heads(terms: KeptTerms, kind: Kind, distributions: Int64s) -> Int64s:
    return np.concatenate([terms.argument(distributions, head) for head in range(kind.size - 1)])


def outputs(tape: Tape, places: Int64s, width: int) -> Recipe:
    """For the values at some places, as rows of probabilities."""
    gather = tape.gathering(places)

    def rows(tape: Tape) -> Tensor:
        values = gather(tape)
        if values.shape[1:].numel() != width:
            raise InputError(
                f"expected {width} probabilities, got a tensor of shape {tuple(values.shape[1:])}"
            )
        return values if values.ndim == 2 else values.reshape(-1, width)

    return rows


def written_probabilities(
    terms: KeptTerms, tape: Tape, kind: Kind, distributions: Int64s, places: Int64s
) -> Recipe:
    """For a row for each distribution whose heads have numbers or tensors, the latter at `places`."""
    heads = _heads(terms, kind, distributions)
    is_fixed = terms.functors(heads) != terms.tensor
    distinct, inverse = np.unique(heads[is_fixed], return_inverse=True)
    numbers = np.zeros(len(heads))
    numbers[is_fixed] = np.array([evaluate(terms.decode(term)) for term in distinct.tolist()], float)[inverse]
    by_head = numbers.reshape(kind.size - 1, -1)
    for suspect in np.flatnonzero(~(by_head.min(0) >= 0) | (by_head.sum(0) > 1)):
        with_remainder(by_head[:, suspect].tolist())  # raises, unless it is a rounding error
    computed = outputs(tape, places, 1) if len(places) else None

    def with_last_column(tape: Tape) -> Tensor:
        values = torch.tensor(numbers)
        if computed:
            values[torch.from_numpy(~is_fixed)] = computed(tape).flatten().cpu().double()
        rows = values.reshape(kind.size - 1, -1).T
        return torch.cat((rows, 1 - rows.sum(1, keepdim=True)), 1)

    return with_last_column


def checked_values(rows: Tensor) -> Floats:
    values = rows.detach().cpu().double().numpy()
    tolerance = max(_TOLERANCE, 2 * torch.finfo(rows.dtype).eps) if rows.is_floating_point() else 0
    if not (values.min() >= -tolerance and np.abs(values @ np.ones(values.shape[1]) - 1).max() <= tolerance):
        if np.isnan(values).any():
            raise InputError("a network returned NaN. Check its inputs, or lower the learning rate")
        raise InputError(
            "a network must return probabilities: end it with a softmax, or a sigmoid for a fact"
        )
    return np.maximum(values, 0)


def learned_probabilities(rules: Sequence[Rule], kinds: Sequence[Kind]) -> nn.ModuleDict:
    """By the number of their clause."""
    clauses = [kind.learned_clause for kind in kinds if kind.learned_clause is not None]
    return nn.ModuleDict({str(clause): LearnedProbabilities(rules[clause]) for clause in clauses})
