"""The contrastive objective of SimCLR: each view must pick out its formula's other view from the batch."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_HEAD_WIDTH = 64


def projection_head(width: int) -> nn.Module:
    """The layers between embeddings and the loss, which are discarded after training.

    Untrained embeddings of different formulas are nearly equal. Without the batch norm, so are all
    similarities, and the loss stays flat for a long time.
    """
    return nn.Sequential(
        nn.BatchNorm1d(width), nn.Linear(width, _HEAD_WIDTH), nn.ReLU(), nn.Linear(_HEAD_WIDTH, _HEAD_WIDTH)
    )


def contrastive_loss(projections: Tensor, temperature: float) -> Tensor:
    """NT-Xent, where rows `2i` and `2i + 1` are the views of formula `i`."""
    directions = functional.normalize(projections, dim=1)
    similarities = (directions @ directions.T / temperature).fill_diagonal_(-torch.inf)
    return functional.cross_entropy(
        similarities, torch.arange(len(projections), device=projections.device) ^ 1
    )
