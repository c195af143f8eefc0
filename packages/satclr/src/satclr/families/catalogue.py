"""The families by name, and labelled samples of them."""

from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

import numpy as np

from combicore.arrays import Bools, as_count
from combicore.cnf import CNF, CNFBatch
from combicore.errors import UnsupportedError
from satclr.families import sr
from satclr.families.dpll import MAX_VARIABLES
from satclr.seeds import Purpose, random_stream

MIN_VARIABLES = 2
MAX_FORMULAS = 10**7
_PAIRS_PER_CALL = 32  # Ctrl-C is noticed between calls


class Family(NamedTuple):
    """Two samplers, which take a count, the number of variables and a random generator."""

    unlabelled: Callable[[int, int, np.random.Generator], CNFBatch]
    pairs: Callable[[int, int, np.random.Generator], list[tuple[CNF, CNF]]]


class Labelled(NamedTuple):
    formulas: list[CNF]
    satisfiable: Bools


_FAMILIES = {"sr": Family(sr.unlabelled, sr.pairs)}


def family_named(name: str) -> Family:
    if name not in _FAMILIES:
        raise UnsupportedError(
            f"the family {name!r} is not supported; the families are {', '.join(_FAMILIES)}"
        )
    return _FAMILIES[name]


def checked_variables(variables: int) -> int:
    return as_count(variables, "variables", MIN_VARIABLES, MAX_VARIABLES)


def generate(family: str, count: int, variables: int = 10, seed: int = 0) -> Labelled:
    """`count` random formulas, unsatisfiable and satisfiable in turn.

    Formulas `2i` and `2i + 1` may be twins, so split a sample at an even index.
    """
    draw_pairs, variables = family_named(family).pairs, checked_variables(variables)
    count, rng = as_count(count, "count", 0, MAX_FORMULAS), random_stream(seed, Purpose.LABELLED_FORMULAS)
    formulas: list[CNF] = []
    while len(formulas) < count:
        formulas += chain.from_iterable(draw_pairs(_PAIRS_PER_CALL, variables, rng))
    return Labelled(formulas[:count], np.arange(count) % 2 == 1)
