"""Sharing a run between the processes that `torchrun` starts: each draws its own batch, and all average."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor, distributed

from satclr.encoders.catalogue import device_named


class Team(NamedTuple):
    rank: int
    size: int
    device: torch.device

    def average(self, values: Tensor) -> Tensor:
        if self.size == 1:
            return values
        totals = values.to(self.device, copy=True)
        distributed.all_reduce(totals)
        return totals / self.size


ALONE = Team(0, 1, torch.device("cpu"))


@contextmanager
def joined_team(device_name: str) -> Iterator[Team]:
    """Join the caller's process group, or the one that `torchrun` describes in the environment, if any."""
    if device_name == "cuda" and "LOCAL_RANK" in os.environ:
        device_name = f"cuda:{os.environ['LOCAL_RANK']}"
    device = device_named(device_name)
    if distributed.is_available() and distributed.is_initialized():
        yield Team(distributed.get_rank(), distributed.get_world_size(), device)
    elif "TORCHELASTIC_RUN_ID" in os.environ:
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
        try:
            yield Team(distributed.get_rank(), distributed.get_world_size(), device)
        finally:
            distributed.destroy_process_group()
    else:
        yield ALONE._replace(device=device)
