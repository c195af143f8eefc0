"""What is known of a problem at the moment that its encodings are chosen."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from encsel.encodings.configuration import Configuration
from encsel.encodings.sums import Sum
from encsel.presolve.problem import Problem


class Survey(NamedTuple):
    problem: Problem
    sums: Sequence[Sum]
    objective: Sequence[Sum]
    """The cost, if it takes a circuit."""
    sat_variables: int
    """Those made so far."""

    def sums_of(self, is_boolean: bool) -> list[Sum]:
        return [each for each in self.sums if each.is_boolean == is_boolean]

    @property
    def kinds(self) -> tuple[bool, bool]:
        """Whether the first and the second half of a configuration have anything to encode."""
        are_boolean = {each.is_boolean for each in (*self.sums, *self.objective)}
        return False in are_boolean, True in are_boolean


Choose = Callable[[Survey], Configuration]
