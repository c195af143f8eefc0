"""The values that a variable may take."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Domain:
    """All integers from `low` to `high`, or only `listed` if there are gaps. Empty if `low > high`."""

    low: int
    high: int
    listed: tuple[int, ...] | None = None

    @classmethod
    def of(cls, values: Iterable[int]) -> "Domain":
        return cls._of_sorted(tuple(sorted(set(values))))

    @classmethod
    def _of_sorted(cls, values: tuple[int, ...]) -> "Domain":
        if not values:
            return cls(1, 0)
        low, high = values[0], values[-1]
        return cls(low, high, values if len(values) <= high - low else None)

    @property
    def size(self) -> int:
        return max(0, self.high - self.low + 1) if self.listed is None else len(self.listed)

    @property
    def values(self) -> Sequence[int]:
        """In ascending order."""
        return range(self.low, self.high + 1) if self.listed is None else self.listed

    def __contains__(self, value: int) -> bool:
        if not self.low <= value <= self.high:
            return False
        return self.listed is None or self.listed[bisect_left(self.listed, value)] == value

    def between(self, low: int, high: int) -> "Domain":
        """The part from `low` to `high`: this same object if that is all of it."""
        if low <= self.low and self.high <= high:
            return self
        if self.listed is None:
            return Domain(max(low, self.low), min(high, self.high))
        return self._of_sorted(self.listed[bisect_left(self.listed, low) : bisect_right(self.listed, high)])

    def __and__(self, other: "Domain") -> "Domain":
        if other.listed is None:
            return self.between(other.low, other.high)
        return self._of_sorted(tuple(value for value in other.listed if value in self))


BOOLEAN = Domain(0, 1)
