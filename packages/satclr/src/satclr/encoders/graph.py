"""Formulas as an encoder reads them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from combicore.cnf import CNF
from satclr.clause_set import ClauseSet, as_batch


class FormulaGraph(NamedTuple):
    """The clauses of several formulas, coded as in a `ClauseSet`, on just the variables that occur."""

    literals: Tensor
    offsets: Tensor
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
        clauses = _with_visible_contradictions(clauses)
        used = clauses.used_variables()
        codes = np.empty((len(clauses.names), 2), np.int32)
        codes[used] = np.arange(2 * len(used)).reshape(-1, 2)
        literals = codes.ravel()[clauses.literals]
        arrays = literals, clauses.offsets, clauses.variable_owners[used], clauses.names[used]
        return cls._make((*map(torch.from_numpy, arrays), clauses.num_formulas))

    def to(self, device: torch.device | str) -> "FormulaGraph":
        return FormulaGraph._make(part.to(device) if isinstance(part, Tensor) else part for part in self)

    def mean_by_formula(self, variables: Tensor) -> Tensor:
        """The mean of each formula's rows, or zeros if it has none."""
        # Single precision would lose digits over a million variables, differently for each order of them.
        totals = variables.new_zeros((self.num_formulas, variables.shape[1]), dtype=torch.float64)
        totals = totals.index_add(0, self.owners, variables.double())
        counts = torch.bincount(self.owners, minlength=self.num_formulas).clamp_min(1)
        return (totals / counts[:, None]).to(variables.dtype)


def _with_visible_contradictions(clauses: ClauseSet) -> ClauseSet:
    """No message passes through an empty clause, so its formula gets `x` and `¬x` on a fresh variable."""
    refuted = np.unique(clauses.clause_owners[clauses.widths == 0])
    units = 2 * len(clauses.names) + np.arange(2 * len(refuted), dtype=np.int32)
    return clauses.extended(units, np.ones(len(units), np.int64), refuted.repeat(2))._replace(
        variable_owners=np.concatenate((clauses.variable_owners, refuted)),
        names=np.concatenate((clauses.names, np.zeros(len(refuted), np.int32))),
    )
