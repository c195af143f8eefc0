"""What is to be clustered, to what end and within which limits."""

import hashlib
from collections.abc import Hashable, Iterable
from typing import Literal, TypedDict, get_args

import numpy as np
from numpy.typing import ArrayLike

from combicore.arrays import Floats, Int32s, as_count
from combicore.errors import InputError, UnsupportedError
from combicore.graph import as_pairs
from noisycc.constraints import Constraints
from noisycc.solver.known_weights import MAX_ITEMS

Objective = Literal["cost", "entities"]
Method = Literal["auto", "kwikcluster", "kc-fc", "kc-fb", "uniform-fc", "uniform-fb"]

MAX_QUERIES = 500_000_000
"""The most answers in one run. Each takes eight bytes of memory."""


class Options(TypedDict, total=False):
    """The keyword arguments of `cluster` and `Session`."""

    budget: int | None
    """The most queries, counting abstentions and the answers already in the journal."""
    epsilon: float | None
    """Ask until the cost is at most 5 OPT + epsilon, with probability 1 − delta."""
    delta: float
    objective: Objective
    """"cost" agrees with the judge's average answers; "entities" corrects for its errors."""
    method: Method
    seed: int | None
    candidates: ArrayLike | None
    """The only pairs that may be asked."""
    scores: ArrayLike | None
    """A number for each candidate, higher for likelier matches, on any scale."""
    must_link: ArrayLike | None
    cannot_link: ArrayLike | None
    sources: Iterable[Hashable] | None
    """A name for each item. No cluster gets two items of one name."""
    max_repeats: int | None
    """The most times that one pair is asked."""
    max_rounds: int
    """The most batches into which `auto` divides a budget."""


class Task:
    """`Options`, checked and with their defaults."""

    def __init__(self, n: int, options: Options) -> None:
        for name in options.keys() - Options.__annotations__.keys():
            raise InputError(f"there is no option {name!r}; there are {', '.join(Options.__annotations__)}")
        self.n = as_count(n, "n", 0, MAX_ITEMS)
        self.num_pairs = self.n * (self.n - 1) // 2
        self.budget = _optional_count(options.get("budget"), "budget", 0)
        self.epsilon, self.delta = options.get("epsilon"), options.get("delta", 0.01)
        self.objective, self.method = options.get("objective", "cost"), options.get("method", "auto")
        seed = _optional_count(options.get("seed", 0), "seed", 0)
        self.seed = int(np.random.default_rng().integers(2**63)) if seed is None else seed
        self.max_repeats = _optional_count(options.get("max_repeats"), "max_repeats", 1)
        self.max_rounds = as_count(options.get("max_rounds", 100), "max_rounds", 1, 10**6)
        self.candidates, self.scores = _candidates(self.n, options.get("candidates"), options.get("scores"))
        self.constraints = Constraints(
            self.n, options.get("must_link"), options.get("cannot_link"), options.get("sources")
        )
        self._check_goal()

    @property
    def is_restricted(self) -> bool:
        """Whether some pairs may not be asked or some clusterings are ruled out."""
        return self.candidates is not None or bool(self.constraints)

    def _check_goal(self) -> None:
        for name, value, known in (("objective", self.objective, Objective), ("method", self.method, Method)):
            if value not in get_args(known):
                raise InputError(f"{name} must be one of {', '.join(get_args(known))}, not {value!r}")
        if self.epsilon is not None and not (
            _is_between(self.epsilon, 0, np.inf) and _is_between(self.delta, 0, 1)
        ):
            raise InputError("epsilon must be above 0, and delta between 0 and 1")
        if self.method.endswith("-fc") and self.epsilon is None:
            raise InputError(f"{self.method} needs epsilon")
        if self.method.endswith("-fb") and (self.budget is None or self.budget < self.num_pairs):
            raise InputError(
                f"{self.method} needs a budget of at least one query per pair, {self.num_pairs:,}"
            )
        if self.method == "auto" and self.budget is None and self.epsilon is None:
            raise InputError("give a budget, or epsilon for a guarantee on the cost")
        if self.epsilon is not None and self.method != "auto" and not self.method.endswith("-fc"):
            raise InputError(f"{self.method} gives no guarantee, so it takes no epsilon")
        if self.method != "auto" and self.objective != "cost":
            raise UnsupportedError(f'{self.method} has only the objective "cost"')
        if (self.is_restricted or self.max_repeats) and (self.method != "auto" or self.epsilon is not None):
            raise UnsupportedError(
                'candidates, constraints and max_repeats need method="auto" with a budget and no epsilon: '
                "the guarantee and the paper's methods assume that any pair can be asked any number of times"
            )

    def digest(self) -> str:
        """Differs between tasks that would ask different questions."""
        goal = (self.n, self.budget, self.epsilon, self.delta, self.objective, self.method, self.seed)
        digest = hashlib.sha256(repr((goal, self.max_repeats, self.max_rounds)).encode())
        rules = self.constraints
        for array in (self.candidates, self.scores, rules.must_link, rules.cannot_link, rules.sources):
            digest.update(b"none" if array is None else repr(array.shape).encode() + array.tobytes())
        return digest.hexdigest()


def _is_between(value: object, low: float, high: float) -> bool:
    return isinstance(value, int | float | np.integer | np.floating) and bool(low < value < high)


def _optional_count(value: int | None, name: str, low: int) -> int | None:
    return None if value is None else as_count(value, name, low, 2**64 - 1)


def _candidates(
    n: int, pairs: ArrayLike | None, scores: ArrayLike | None
) -> tuple[Int32s | None, Floats | None]:
    if pairs is None:
        if scores is not None:
            raise InputError("scores need the candidates that they belong to")
        return None, None
    candidates = as_pairs(pairs, n, "candidates")
    if scores is None:
        return candidates, None
    values = np.asarray(scores)
    if values.shape != (len(candidates),) or values.dtype.kind not in "biuf" or not np.isfinite(values).all():
        raise InputError(f"scores must be a finite number for each of the {len(candidates)} candidates")
    return candidates, values.astype(float)
