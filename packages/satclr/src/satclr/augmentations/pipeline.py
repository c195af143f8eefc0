"""Reading a recipe such as `ve:0.3,sc`, and applying its steps in turn."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import overload

import numpy as np

from combicore.cnf import CNF, CNFBatch
from combicore.errors import InputError, UnsupportedError
from satclr.augmentations import agnostic
from satclr.augmentations.added_resolvents import add_resolvents
from satclr.augmentations.added_units import add_units
from satclr.augmentations.elimination import eliminate_variables
from satclr.augmentations.propagation import propagate_units
from satclr.augmentations.pure_literals import remove_pure_literals
from satclr.augmentations.restoring import Rewritten
from satclr.augmentations.subsumption import remove_subsumed
from satclr.batches import as_batch, in_groups, joined
from satclr.clause_set import ClauseSet
from satclr.seeds import Purpose, random_stream

Step = Callable[[ClauseSet, np.random.Generator], ClauseSet]

DEFAULT_RATE = 0.1
_PLAIN_STEPS = {"up": propagate_units, "pl": remove_pure_literals, "sc": remove_subsumed}
_STEPS_WITH_RATE = {"au": add_units, "cr": add_resolvents, "ve": eliminate_variables}
_AGNOSTIC_STEPS = {
    "dc": agnostic.drop_clauses,
    "dv": agnostic.drop_variables,
    "av": agnostic.add_variables,
    "lp": agnostic.perturb_links,
    "sg": agnostic.take_subgraph,
}
_STEPS_WITH_RATE |= _AGNOSTIC_STEPS
_LITERALS_PER_GROUP = 2**14  # a group's arrays then stay in the processor's cache


@overload
def augment(cnf: CNF, steps: str, seed: int = 0) -> CNF: ...
@overload
def augment(cnf: Iterable[CNF], steps: str, seed: int = 0) -> CNFBatch: ...
def augment(cnf: CNF | Iterable[CNF], steps: str, seed: int = 0) -> CNF | CNFBatch:
    """A rewritten formula. Several formulas give a batch of them.

    `steps` names the rewrites in order, as in `"ve:0.3,sc"`. Variables keep their numbers. `up`, `au`, `pl`,
    `sc`, `cr` and `ve` never change satisfiability; `dc`, `dv`, `av`, `lp` and `sg` may.
    """
    recipe, rng = parse_steps(steps), random_stream(seed, Purpose.AUGMENTING)
    groups = in_groups(cnf, _LITERALS_PER_GROUP)
    views = [apply_steps(ClauseSet.from_batch(group), recipe, rng).to_batch() for group in groups]
    return views[0][0] if isinstance(cnf, CNF) else joined(views)


def rewrite(cnf: CNF, steps: str, seed: int = 0) -> Rewritten:
    """What `augment` gives for one formula, with the means to map its solutions back."""
    recipe, rng = parse_steps(steps), random_stream(seed, Purpose.AUGMENTING)
    if lossy := [name for name, _, _ in _split(steps) if name in _AGNOSTIC_STEPS]:
        raise InputError(
            f"{lossy[0]!r} may change satisfiability, so no solution can be mapped back through it"
        )
    return Rewritten(cnf, apply_steps(ClauseSet.from_batch(as_batch([cnf])), recipe, rng))


def apply_steps(clauses: ClauseSet, steps: Sequence[Step], rng: np.random.Generator) -> ClauseSet:
    for step in steps:
        clauses = step(clauses, rng)
    return clauses


def parse_steps(text: str) -> list[Step]:
    if not isinstance(text, str):
        raise InputError(f"steps must be text such as 've:0.3,sc', not {text!r}")
    return [_parse_step(*parts) for parts in _split(text)]


def _split(text: str) -> list[list[str]]:
    """The name, the colon and the rate of each step."""
    return [
        [part.strip() for part in word.partition(":")] for word in text.lower().split(",") if word.strip()
    ]


def _parse_step(name: str, has_rate: str, rate_text: str) -> Step:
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
