"""Exploration by upper confidence bounds, from the DPLA* paper.

A search that only follows the network never tries a value that the network thinks unlikely, so it never
learns that it was right. Ranking by p + u − pu, with u = min(1, √(2 ln N / N_value)), favours rare values.
"""

from collections.abc import Iterable

import numpy as np
import torch
from torch import nn

from combicore.arrays import Floats
from dplastar.neural.distributions import Kind


class Exploration(nn.Module):
    """How often proofs have chosen each value of each network. Overlapping proofs count by their share."""

    def __init__(self, kinds: Iterable[Kind]) -> None:
        super().__init__()
        for kind in kinds:
            if kind.network is not None:
                self.register_buffer(_name(kind), torch.zeros(kind.size, dtype=torch.int64))

    def optimistic(self, kind: Kind, probabilities: Floats) -> Floats:
        counts = self.get_buffer(_name(kind)).cpu().numpy() / _UNIT
        with np.errstate(divide="ignore", invalid="ignore"):
            doubt = np.sqrt(2 * np.log(max(counts.sum(), 1)) / counts)
        doubt = np.where(counts > 0, np.minimum(doubt, 1), 1)
        return probabilities + doubt - probabilities * doubt

    def count(self, kind: Kind, choices: Floats) -> None:
        counts = self.get_buffer(_name(kind))
        counts += torch.from_numpy(np.rint(choices * _UNIT).astype(np.int64)).to(counts.device)


_UNIT = 1024
"""Counts are fixed-point integers, which `model.half()` leaves alone."""


def _name(kind: Kind) -> str:
    return f"{kind.network} {kind.size}"
