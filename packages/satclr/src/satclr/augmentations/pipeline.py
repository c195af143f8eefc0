"""Reading a recipe such as `ve:0.3,sc`, and applying its steps in turn."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import overload

import numpy as np

from combicore.cnf import CNF, CNFBatch
from combicore.errors import InputError, UnsupportedError
from satclr.augmentations.added_resolvents import add_resolvents
from satclr.augmentations.added_units import add_units
from satclr.augmentations.elimination import eliminate_variables
from satclr.augmentations.propagation import propagate_units
from satclr.augmentations.pure_literals import remove_pure_literals
from satclr.augmentations.subsumption import remove_subsumed
from satclr.clause_set import ClauseSet, as_batch
from satclr.seeds import Purpose, random_stream

Step = Callable[[ClauseSet, np.random.Generator], ClauseSet]

DEFAULT_RATE = 0.1
_PLAIN_STEPS = {"up": propagate_units, "pl": remove_pure_literals, "sc": remove_subsumed}
_STEPS_WITH_RATE = {"au": add_units, "cr": add_resolvents, "ve": eliminate_variables}


@overload
def augment(cnf: CNF, steps: str, seed: int = 0) -> CNF: ...
@overload
def augment(cnf: Iterable[CNF], steps: str, seed: int = 0) -> CNFBatch: ...
def augment(cnf: CNF | Iterable[CNF], steps: str, seed: int = 0) -> CNF | CNFBatch:
    """A rewritten formula that is satisfiable exactly if `cnf` is. Several formulas give a batch of them.

    `steps` names the rewrites in order, as in `"ve:0.3,sc"`. Variables keep their numbers.
    """
    recipe, rng = parse_steps(steps), random_stream(seed, Purpose.AUGMENTING)
    batch = apply_steps(ClauseSet.from_batch(as_batch(cnf)), recipe, rng).to_batch()
    return batch[0] if isinstance(cnf, CNF) else batch


def apply_steps(clauses: ClauseSet, steps: Sequence[Step], rng: np.random.Generator) -> ClauseSet:
    for step in steps:
        clauses = step(clauses, rng)
    return clauses


def parse_steps(text: str) -> list[Step]:
    if not isinstance(text, str):
        raise InputError(f"steps must be text such as 've:0.3,sc', not {text!r}")
    return [_parse_step(word) for word in text.lower().split(",") if word.strip()]


def _parse_step(word: str) -> Step:
    name, has_rate, rate_text = (part.strip() for part in word.partition(":"))
    if name in _STEPS_WITH_RATE:
        rate = _parse_rate(name, rate_text) if has_rate else DEFAULT_RATE
        return lambda clauses, rng: _STEPS_WITH_RATE[name](clauses, rate, rng)
    if name not in _PLAIN_STEPS:
        known = ", ".join(sorted(_PLAIN_STEPS | _STEPS_WITH_RATE))
        raise UnsupportedError(f"the augmentation {name!r} is not supported; the steps are {known}")
    if has_rate:
        raise InputError(f"the augmentation {name!r} takes no rate")
    return lambda clauses, rng: _PLAIN_STEPS[name](clauses)


def _parse_rate(name: str, text: str) -> float:
    try:
        rate = float(text)
    except ValueError:
        rate = math.nan
    if not 0 <= rate <= 1:
        raise InputError(f"the rate of {name!r} must be a number from 0 to 1, not {text!r}")
    return rate
