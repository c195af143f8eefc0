"""The losses of pre-training. None is told a label."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from satclr.compiled.lanes import LANES
from satclr.encoders.base import GUESSES
from satclr.encoders.graph import FormulaGraph
from satclr.settings import Training

_HEAD_WIDTH = 64
_VIOLATION_FLOOR = 0.1
_ESTIMATE_WEIGHT = 0.3


class Objective(nn.Module):
    """The whole loss, with the layers that only it needs.

    At an `assignment_share` of 0 the encoder learns from contrast alone. Its guesses then come from detached
    states, so their scores teach only the layer that reads them.
    """

    def __init__(self, dimensions: int, training: Training) -> None:
        super().__init__()
        self.temperature, self.share = training.temperature, training.assignment_share
        # Untrained embeddings are nearly equal. Without the batch norm the loss stays flat for a long time.
        norm = nn.BatchNorm1d(dimensions, track_running_stats=False)
        layers = nn.Linear(dimensions, _HEAD_WIDTH), nn.ReLU(), nn.Linear(_HEAD_WIDTH, _HEAD_WIDTH)
        self.project = nn.Sequential(norm, *layers)
        self.estimate = nn.Linear(dimensions, 1)

    def forward(self, embeddings: Tensor, graph: FormulaGraph, guesses: Tensor) -> tuple[Tensor, Tensor]:
        """The loss, and its contrastive part."""
        contrast = contrastive_loss(self.project(embeddings), self.temperature)
        scores = violation_scores(graph, guesses)
        if not self.share:
            return contrast + scores.mean(), contrast
        # Good guesses sit in single variables' states. This has the pooled embedding show how good they are.
        estimate_error = functional.mse_loss(self.estimate(embeddings)[:, 0], scores[:, -1].detach())
        return contrast.lerp(scores.mean() + _ESTIMATE_WEIGHT * estimate_error, self.share), contrast


def contrastive_loss(projections: Tensor, temperature: float) -> Tensor:
    """SimCLR's NT-Xent: each view must pick out its partner. All first views come before all second ones."""
    directions, count = functional.normalize(projections, dim=1), len(projections)
    similarities = (directions @ directions.T / temperature).fill_diagonal_(-torch.inf)
    return functional.cross_entropy(
        similarities, torch.arange(count, device=projections.device).roll(count // 2)
    )


def violation_scores(graph: FormulaGraph, guesses: Tensor) -> Tensor:
    """For each formula and each set of GUESSES columns, the log of the clauses that the best should violate.

    The log makes reaching none count most. Counting only the best guess leaves the others free to explore;
    under their mean all settle on one compromise.
    """
    log_falsity = functional.logsigmoid(torch.stack((-guesses, guesses), dim=1).flatten(0, 1))
    padded = functional.pad(log_falsity, (0, -guesses.shape[1] % LANES))  # to a width that runs compiled
    violations = graph.total_by_formula(graph.sum_by_clause(padded)[:, : guesses.shape[1]].exp())
    return (violations.unflatten(1, (-1, GUESSES)).amin(dim=2) + _VIOLATION_FLOOR).log()
