"""Statistics of a list of numbers, under the suffixes that name them in features."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Features = dict[str, float]

MAX_VALUE = 10**30  # weights can be past any float
_MAX_SAMPLE = 128


def sample_of(items: Sequence[Item]) -> Sequence[Item]:
    """Evenly spaced, so that features cost little in a model of any size."""
    return items[:: len(items) // _MAX_SAMPLE + 1]


def quantile(ascending: Sequence[float], share: float) -> float:
    below, part = divmod(share * (len(ascending) - 1), 1)
    low = ascending[int(below)]
    return low + part * (ascending[int(below) + 1] - low) if part else low


def mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)


def _deviation(values: Sequence[float]) -> float:
    return math.dist(values, [mean(values)] * len(values)) / math.sqrt(len(values))


def skew(ascending: Sequence[float]) -> float:
    """How many standard deviations the mean is above the median."""
    if ascending[0] == ascending[-1]:
        return 0
    return (mean(ascending) - quantile(ascending, 0.5)) / (_deviation(ascending) or 1)


def _entropy(values: Sequence[float]) -> float:
    return sum(count / len(values) * math.log2(len(values) / count) for count in Counter(values).values())


_AGGREGATES: dict[str, Callable[[Sequence[float]], float]] = {
    "min": lambda ascending: ascending[0],
    "max": lambda ascending: ascending[-1],
    "mn": mean,
    "med": lambda ascending: quantile(ascending, 0.5),
    "iqr": lambda ascending: quantile(ascending, 0.75) - quantile(ascending, 0.25),
    "cv": lambda ascending: _deviation(ascending) / (mean(ascending) or 1),
    "skew": skew,
    "ent": _entropy,
    "sum": sum,
}


def aggregated(name: str, values: Iterable[float], suffixes: str, total: int | None = None) -> Features:
    """NaN without values. If they are a sample from `total`, their sum is scaled up."""
    ascending = sorted(values)
    found = {suffix: _AGGREGATES[suffix](ascending) if ascending else math.nan for suffix in suffixes.split()}
    if total and "sum" in found:
        found["sum"] *= total / len(ascending)
    return {f"{name}_{suffix}": value for suffix, value in found.items()}
