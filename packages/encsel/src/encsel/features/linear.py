"""*lipb*, the features of Ulrich-Oltean, Nightingale and Walker: 45 each for Boolean and for integer sums."""

from collections.abc import Sequence

from encsel.encodings.sums import Sum
from encsel.features.aggregates import MAX_VALUE, Features, aggregated, mean, quantile, sample_of, skew
from encsel.translate.survey import Survey

# Each figure of one sum, and how it is aggregated over the sums.
_AGGREGATED = {
    "n": "min max mn med iqr skew ent sum",
    "k": "max mn med iqr skew ent",
    "wsum": "sum iqr skew",
    "q0": "min mn",
    "q2": "med skew ent",
    "q4": "max mn med",
    "iqr": "med skew",
    "skew": "min max mn ent",
    "sep": "max mn",
    "sepr": "max mn",
    "amogs": "mn",
    "amogs_size_mn": "mn",
    "amogs_size_mn_r2n": "mn",
    "amogs_maxw_mn": "mn",
    "amogs_maxw_skew": "mn ent",
    "k_amogs_prod": "mn iqr ent",
}


def linear_features(survey: Survey) -> Features:
    return _of_kind("pb", survey.sums_of(is_boolean=True)) | _of_kind("li", survey.sums_of(is_boolean=False))


def _of_kind(kind: str, sums: Sequence[Sum]) -> Features:
    figures = list(map(_figures, sample_of(sums)))
    features: Features = {f"{kind}_count": len(sums)}
    for name, suffixes in _AGGREGATED.items():
        features |= aggregated(f"{kind}_{name}", [each[name] for each in figures], suffixes, len(sums))
    return features


def _ascending(weights: list[int]) -> list[int]:
    weights.sort()
    return weights if weights[-1] <= MAX_VALUE else [min(weight, MAX_VALUE) for weight in weights]


def _figures(each: Sum) -> Features:
    groups = each.grouped.groups or each.terms.groups
    coefficients = _ascending([term.weights[0] for term in each.terms.groups])
    tops = _ascending([group.weights[-1] for group in groups])
    first, median, third = (quantile(coefficients, share) for share in (0.25, 0.5, 0.75))
    bound, distinct = min(each.terms.bound, MAX_VALUE), len(set(coefficients))
    group_size = mean([len(group.literals) for group in groups])
    return {
        "n": len(coefficients),
        "k": bound,
        "wsum": sum(coefficients),
        "q0": coefficients[0],
        "q2": median,
        "q4": coefficients[-1],
        "iqr": third - first,
        "skew": (first + third - 2 * median) / (third - first or 1),
        "sep": distinct,
        "sepr": distinct / len(coefficients),
        "amogs": len(groups),
        "amogs_size_mn": group_size,
        "amogs_size_mn_r2n": group_size / len(coefficients),
        "amogs_maxw_mn": mean(tops),
        "amogs_maxw_skew": skew(tops),
        "k_amogs_prod": bound * len(groups),
    }
