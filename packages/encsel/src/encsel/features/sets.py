"""The parts that compute features, and the sets of them that users can name."""

from collections.abc import Callable, Iterable

from combicore.errors import InputError
from encsel.features.aggregates import Features
from encsel.features.generic import generic_features
from encsel.features.linear import linear_features
from encsel.features.sizes import size_features
from encsel.translate.survey import Survey

PARTS: dict[str, Callable[[Survey], Features]] = {
    "lipb": linear_features,
    "generic": generic_features,
    "sizes": size_features,
}
SETS = {**{part: (part,) for part in PARTS}, "combi": ("lipb", "generic"), "all": tuple(PARTS)}
_PART_OF_WORD = {"pb": "lipb", "li": "lipb", "generic": "generic", "size": "sizes"}


def part_of(feature: str) -> str | None:
    return _PART_OF_WORD.get(feature.partition("_")[0])


def parts_in(feature_set: str) -> tuple[str, ...]:
    if (parts := SETS.get(str(feature_set).lower())) is None:
        raise InputError(f"there is no set of features named {feature_set!r}; choose from {', '.join(SETS)}")
    return parts


def computed(survey: Survey, parts: Iterable[str]) -> Features:
    return {name: float(value) for part in parts for name, value in PARTS[part](survey).items()}
