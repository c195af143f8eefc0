"""The families by name, and labelled samples of them."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from combicore.arrays import Bools, as_count
from combicore.cnf import CNF, CNFBatch
from combicore.errors import LimitError, UnsupportedError
from satclr.families import incidence, sr
from satclr.families.dpll import MAX_MASKED_VARIABLES, are_satisfiable
from satclr.seeds import Purpose, random_stream

MAX_VARIABLES = 250
"""A solver labels each formula, and its time doubles with about every 20 variables."""
MAX_FORMULAS = 10**7
_FORMULAS_PER_CALL = 32  # Ctrl-C is noticed between calls
_MAX_FRUITLESS_DRAWS = 10**4


class Family(NamedTuple):
    draw: Callable[[int, int, np.random.Generator], CNFBatch]
    """So many formulas with so many variables, of which nobody is told the label or a twin."""
    variables: int
    """The paper's size."""
    min_variables: int

    def checked_variables(self, variables: int | None, name: str = "variables") -> int:
        variables = self.variables if variables is None else variables
        return as_count(variables, name, self.min_variables, MAX_VARIABLES)


class Labelled(NamedTuple):
    formulas: list[CNF]
    satisfiable: Bools


FAMILIES = {
    "sr": Family(sr.unlabelled, 10, 2),
    "uniform": Family(incidence.uniform, 10, 3),
    "power-law": Family(incidence.power_law, 10, 3),
    "double-power-law": Family(incidence.double_power_law, 20, 5),
    "popularity-similarity": Family(incidence.popularity_similarity, 20, 7),
}


def family_named(name: str) -> Family:
    key = str(name).strip().lower().replace("_", "-")
    if key not in FAMILIES:
        raise UnsupportedError(
            f"the family {name!r} is not supported; the families are {', '.join(FAMILIES)}"
        )
    return FAMILIES[key]


def generate(family: str, count: int, variables: int | None = None, seed: int = 0) -> Labelled:
    """`count` random formulas, unsatisfiable and satisfiable in turn, by default of the paper's size.

    Formulas `2i` and `2i + 1` of `sr` are twins, so split a sample at an even index.
    """
    chosen, rng = family_named(family), random_stream(seed, Purpose.LABELLED_FORMULAS)
    count, variables = as_count(count, "count", 0, MAX_FORMULAS), chosen.checked_variables(variables)
    formulas = list(islice(chain.from_iterable(_pairs(chosen, variables, rng)), count))
    return Labelled(formulas, np.arange(count) % 2 == 1)


def _pairs(family: Family, variables: int, rng: np.random.Generator) -> Iterator[tuple[CNF, CNF]]:
    count = _FORMULAS_PER_CALL if variables <= MAX_MASKED_VARIABLES else 1
    while family is FAMILIES["sr"]:
        yield from sr.pairs(count, variables, rng)
    waiting: tuple[list[CNF], list[CNF]] = [], []
    fruitless = 0
    while fruitless < _MAX_FRUITLESS_DRAWS:
        batch, fruitless = family.draw(count, variables, rng), fruitless + count
        for formula, satisfiable in zip(batch, are_satisfiable(batch).tolist(), strict=True):
            if len(waiting[satisfiable]) < _FORMULAS_PER_CALL:
                waiting[satisfiable].append(formula)
        while all(waiting):
            fruitless = 0
            yield waiting[False].pop(), waiting[True].pop()
    kind = "satisfiable" if waiting[True] else "unsatisfiable"
    raise LimitError(f"{fruitless:,} formulas in a row were {kind}; choose a size nearer {family.variables}")
