"""Queries with their tensors, in shuffled batches."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import torch
from torch import Tensor

from combicore.arrays import as_count
from dplastar.neural.model import checked_inputs
from dplastar.program import Query

Transform = Callable[[dict[str, Tensor]], dict[str, Tensor]]


class Batch(NamedTuple):
    queries: Sequence[Query]
    inputs: Mapping[str, Tensor] = MappingProxyType({})
    targets: Tensor | None = None
    """The probability that each query should have. Without them, all are true."""


class Batches:
    """Each pass is in a new order, drawn from torch's generator. `transform` changes a batch's inputs."""

    def __init__(
        self,
        queries: Sequence[Query],
        inputs: Mapping[str, Any] | None = None,
        targets: Any = None,
        *,
        size: int = 32,
        shuffle: bool = True,
        transform: Transform = dict,
    ) -> None:
        self._queries, self._shuffle, self._transform = queries, shuffle, transform
        self._size = as_count(size, "size", 1, 2**40)
        self._inputs = checked_inputs(queries, inputs or {})
        self._targets = None if targets is None else checked_inputs(queries, {"targets": targets})["targets"]

    def __len__(self) -> int:
        return math.ceil(len(self._queries) / self._size)

    def __iter__(self) -> Iterator[Batch]:
        order = (torch.randperm if self._shuffle else torch.arange)(len(self._queries))
        for rows in order.split(self._size) if len(order) else ():
            yield Batch(
                [self._queries[row] for row in rows.tolist()],
                self._transform({name: values[rows] for name, values in self._inputs.items()}),
                None if self._targets is None else self._targets[rows],
            )
