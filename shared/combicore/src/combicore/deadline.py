"""A time limit that several stages of one job share."""

import math
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from combicore.errors import InputError

Item = TypeVar("Item")


class OutOfTime(Exception):
    """Unwinds a job to the place that returns its best result so far."""


class Deadline:
    """The moment `seconds` from now, or never."""

    def __init__(self, seconds: float | None = None) -> None:
        if seconds is not None and not seconds >= 0:
            raise InputError(f"the time limit must be zero or more seconds, not {seconds}")
        self._end = math.inf if seconds is None else time.monotonic() + seconds

    @property
    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def postpone(self, seconds: float) -> None:
        self._end += seconds

    def check(self) -> None:
        if time.monotonic() >= self._end:
            raise OutOfTime

    def watch(self, items: Iterable[Item]) -> Iterator[Item]:
        """Yield `items`, raising `OutOfTime` between two of them once the moment has passed."""
        for item in items:
            if time.monotonic() >= self._end:
                raise OutOfTime
            yield item
