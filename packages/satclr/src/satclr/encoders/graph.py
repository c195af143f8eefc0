"""Formulas as an encoder reads them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from combicore.cnf import CNF
from satclr.augmentations.occurrences import occurrences_in
from satclr.batches import as_batch
from satclr.clause_set import ClauseSet
from satclr.compiled.lanes import LANES
from satclr.compiled.matrices import sum_runs


class FormulaGraph(NamedTuple):
    """The clauses of several formulas, coded as in a `ClauseSet`, on just the variables that occur."""

    literals: Tensor
    offsets: Tensor
    clauses: Tensor
    starts: Tensor
    """Literal `l` is in `clauses[starts[l]:starts[l + 1]]`."""
    clause_owners: Tensor
    owners: Tensor
    """The formula that each variable belongs to."""
    names: Tensor
    """The number that each variable has in its own formula, or 0 if it stands for an empty clause."""
    num_formulas: int

    @classmethod
    def from_cnfs(cls, cnfs: CNF | Iterable[CNF]) -> "FormulaGraph":
        return cls.from_clauses(ClauseSet.from_batch(as_batch(cnfs)))

    @classmethod
    def from_clauses(cls, clauses: ClauseSet) -> "FormulaGraph":
        clauses = _with_visible_contradictions(clauses).without_unused_variables()
        found = occurrences_in(clauses)
        arrays = clauses.literals, clauses.offsets, found.clauses, found.starts
        labels = clauses.clause_owners, clauses.variable_owners, clauses.names
        return cls._make((*map(torch.from_numpy, (*arrays, *labels)), clauses.num_formulas))

    def to(self, device: torch.device | str) -> "FormulaGraph":
        return FormulaGraph._make(part.to(device) if isinstance(part, Tensor) else part for part in self)

    def sum_by_clause(self, literal_rows: Tensor) -> Tensor:
        """For each clause, the sum of its literals' rows."""
        return _SumOfRuns.apply(literal_rows, self.literals, self.offsets, self.clauses, self.starts)

    def sum_by_literal(self, clause_rows: Tensor) -> Tensor:
        """For each literal, the sum of its clauses' rows."""
        return _SumOfRuns.apply(clause_rows, self.clauses, self.starts, self.literals, self.offsets)

    def total_by_formula(self, clause_rows: Tensor) -> Tensor:
        totals = clause_rows.new_zeros((self.num_formulas, clause_rows.shape[1]))
        return totals.index_add(0, self.clause_owners, clause_rows)

    def mean_by_formula(self, variables: Tensor) -> Tensor:
        """The mean of each formula's rows, or zeros if it has none."""
        # Single precision would lose digits over a million variables, differently for each order of them.
        totals = variables.new_zeros((self.num_formulas, variables.shape[1]), dtype=torch.float64)
        totals = totals.index_add(0, self.owners, variables.double())
        counts = torch.bincount(self.owners, minlength=self.num_formulas).clamp_min(1)
        return (totals / counts[:, None]).to(variables.dtype)

    def max_by_formula(self, variables: Tensor) -> Tensor:
        """The largest entry in each column of each formula's rows, or zeros if it has none."""
        empty = variables.new_zeros((self.num_formulas, variables.shape[1]))
        owners = self.owners[:, None].expand_as(variables)
        return empty.scatter_reduce(0, owners, variables, "amax", include_self=False)


def suits_kernels(rows: Tensor) -> bool:
    return rows.is_cpu and rows.dtype == torch.float32 and rows.shape[1] % LANES == 0


class _SumOfRuns(torch.autograd.Function):
    """A product with the incidence matrix, whose gradient is the product with its transpose."""

    @staticmethod
    def forward(context: Any, rows: Tensor, indices: Tensor, offsets: Tensor, *transpose: Tensor) -> Tensor:
        context.incidence = (*transpose, indices, offsets)
        shape = len(offsets) - 1, rows.shape[1]
        if not suits_kernels(rows):
            runs, totals = torch.repeat_interleave(offsets.diff()), rows.new_zeros(shape, dtype=torch.float64)
            return totals.index_add_(0, runs, rows.double()[indices]).to(rows.dtype)
        sums = rows.new_empty(shape)
        sum_runs(rows.detach().contiguous().numpy(), indices.numpy(), offsets.numpy(), sums.numpy())
        return sums

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        return _SumOfRuns.apply(upstream, *context.incidence), None, None, None, None


def _with_visible_contradictions(clauses: ClauseSet) -> ClauseSet:
    """No message passes through an empty clause, so its formula gets `x` and `¬x` on a fresh variable."""
    refuted = np.unique(clauses.clause_owners[clauses.widths == 0])
    if not len(refuted):
        return clauses
    units = 2 * len(clauses.names) + np.arange(2 * len(refuted), dtype=np.int32)
    return clauses.extended(units, np.ones(len(units), np.int64), refuted.repeat(2))._replace(
        variable_owners=np.concatenate((clauses.variable_owners, refuted)),
        names=np.concatenate((clauses.names, np.zeros(len(refuted), np.int32))),
    )
