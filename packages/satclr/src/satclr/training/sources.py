"""Where pre-training gets its formulas: generators, or the user's files."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from combicore.arrays import as_count, offsets_of
from combicore.cnf import CNFBatch
from combicore.dimacs import read_dimacs
from combicore.errors import FileError, InputError
from satclr.augmentations.pieces import Cutter
from satclr.batches import as_batch
from satclr.clause_set import MAX_LITERALS, ClauseSet
from satclr.families.catalogue import MAX_VARIABLES, family_named
from satclr.formula_files import formula_files
from satclr.settings import Training

Source = Callable[[float, np.random.Generator], CNFBatch]
"""Gives a batch, when told how far the curriculum has come, from 0 to 1."""


def source_of(training: Training) -> Source:
    return _Generators(training) if training.folder is None else _Folder(training, Path(training.folder))


class _Generators:
    """A batch has one family and one size, as either would give its formulas away."""

    def __init__(self, training: Training) -> None:
        self.count = training.batch_size
        self.families = [family_named(name) for name in str(training.family).split(",")]
        self.smallest = [family.checked_variables(training.variables) for family in self.families]
        self.largest = training.max_variables
        if self.largest is not None:
            self.largest = as_count(self.largest, "max_variables", max(self.smallest), MAX_VARIABLES)

    def __call__(self, grown: float, rng: np.random.Generator) -> CNFBatch:
        chosen = rng.integers(len(self.families))
        smallest = self.smallest[chosen]
        largest = smallest + round(grown * ((self.largest or smallest) - smallest))
        return self.families[chosen].draw(self.count, int(rng.integers(smallest, largest + 1)), rng)


class _Folder:
    """Small formulas come whole. A large one stands for as many connected pieces as would cover it."""

    def __init__(self, training: Training, folder: Path) -> None:
        self.piece_literals = as_count(training.piece_literals, "piece_literals", 1, MAX_LITERALS)
        if not folder.is_dir():
            raise FileError("cannot read it: there is no such folder", folder)
        clauses = ClauseSet.from_batch(as_batch(map(read_dimacs, formula_files([folder]))))
        self.cutter = Cutter(clauses)
        self.first_pieces = offsets_of(-(-clauses.sizes() // self.piece_literals))
        self.count = min(training.batch_size, self.first_pieces[-1])
        if self.count < 2:
            raise InputError("contrast needs at least two formulas with clauses, or one large one", folder)

    def __call__(self, grown: float, rng: np.random.Generator) -> CNFBatch:
        drawn = rng.choice(self.first_pieces[-1], self.count, replace=False)
        formulas = np.searchsorted(self.first_pieces, drawn, side="right") - 1
        pieces = [self.cutter.piece(formula, self.piece_literals, rng) for formula in formulas]
        clauses = self.cutter.clauses.take(np.concatenate(pieces))
        formula_offsets = offsets_of([len(piece) for piece in pieces])
        return CNFBatch(
            clauses.named_literals(), clauses.offsets, formula_offsets, clauses.declared_variables[formulas]
        )
