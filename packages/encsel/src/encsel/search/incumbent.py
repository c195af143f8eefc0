"""The best solution and the best bound so far, which all strategies and threads share."""

import math
import threading
from collections.abc import Callable
from dataclasses import replace

from combicore.csp.model import Model, Objective
from combicore.csp.ranges import sum_range
from encsel.result import Result, checked

Decoder = Callable[[], list[int]]


class Incumbent:
    """A cost is the objective, negated if it is maximised. Without an objective every solution costs 0.

    Decoding and checking a solution takes a pass over the model, so it waits until someone wants the values.
    """

    def __init__(self, model: Model, on_solution: Callable[[Result], object] | None = None) -> None:
        self.model = model
        self._objective = objective = model.objective or Objective({})
        self._sign = -1 if objective.maximize else 1
        terms = ((self._sign * cost, variable) for variable, cost in objective.terms.items())
        self.bound = self._sign * objective.constant + sum_range(terms, model.domains)[0]
        """No solution that is cheaper than the best costs less than this."""
        self.cost: int | None = None
        self._is_exhausted = False
        self._on_solution = on_solution
        self._values: list[int] | None = None
        self._undecoded: Decoder | None = None
        self._lock = threading.RLock()

    @property
    def is_proved(self) -> bool:
        return self._is_exhausted or self.bound >= (math.inf if self.cost is None else self.cost)

    def raise_bound(self, bound: int) -> None:
        with self._lock:
            self.bound = max(self.bound, bound)

    def exhaust(self) -> None:
        """Record that there is no solution, or none cheaper than the best."""
        self._is_exhausted = True

    def offer(self, cost: int, decode: Decoder) -> None:
        """Take a solution that costs at most `cost`, if that is an improvement."""
        with self._lock:
            if self.cost is None or cost < self.cost:
                self.cost, self._undecoded = cost, decode
                if self._on_solution is not None:
                    self._on_solution(Result.of(self.model, self.values(), is_proved=False))

    def accept(self, values: list[int]) -> None:
        self.offer(self._sign * self._objective.evaluate(values), lambda: values)

    def values(self) -> list[int] | None:
        with self._lock:
            if self._undecoded is not None:
                self._values, self._undecoded = checked(self.model, self._undecoded()), None
                self.cost = self._sign * self._objective.evaluate(self._values)
            return self._values

    def result(self) -> Result:
        result = Result.of(self.model, self.values(), self.is_proved)
        is_open = self.model.objective is not None and not self.is_proved
        return replace(result, bound=self._sign * self.bound) if is_open else result
