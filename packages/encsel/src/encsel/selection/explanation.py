"""A problem's features, and what a selector makes of them."""

import math
from typing import NamedTuple

import numpy as np

from combicore.csp.model import Model
from combicore.deadline import Deadline
from combicore.files import StrPath
from combicore.garbage import collector_paused
from encsel.encodings.configuration import Configuration
from encsel.features.aggregates import Features
from encsel.features.sets import computed, parts_in
from encsel.presolve import presolve
from encsel.presolve.problem import Infeasible, Problem
from encsel.readers import as_model
from encsel.selection.policy import AnySelector, Policy
from encsel.selection.selector import shipped_selector
from encsel.translate.survey import Survey
from encsel.translate.translator import Translator

_MAX_REASONS = 10


class Reason(NamedTuple):
    feature: str
    value: float | None
    """None where a feature does not apply, as to a kind of sum that the problem lacks."""
    typical: float | None
    effect: float
    """How much of the choice's lead over the runner-up would go if the feature were typical."""


class Explanation(NamedTuple):
    choice: str
    scores: dict[str, float]
    """The portfolio from best to worst. Empty if the problem has no sum to encode."""
    reasons: list[Reason]
    integer_sums: int
    boolean_sums: int


def survey_of(problem: Model | StrPath, deadline: Deadline) -> Survey:
    with collector_paused():
        try:
            presolved = presolve(as_model(problem, deadline), deadline)
        except Infeasible:
            presolved = Problem([], [], {})
        return Translator(presolved).survey(deadline)


def extract_features(problem: Model | StrPath, features: str = "all") -> Features:
    """`features` is lipb, generic, combi (those two), sizes or all. One that does not apply is NaN."""
    parts = parts_in(features)
    return computed(survey_of(problem, Deadline()), parts)


def explain(problem: Model | StrPath, selector: AnySelector = None) -> Explanation:
    """The configuration that `solve` would start with, its rivals, and the features that favour it."""
    used = Policy.of(selector=selector).selector or shipped_selector()
    survey = survey_of(problem, Deadline())
    booleans = len(survey.sums_of(is_boolean=True))
    explanation = Explanation(str(Configuration()), {}, [], len(survey.sums) - booleans, booleans)
    if not any(survey.kinds):
        return explanation
    values = used.features_of(survey)
    scores, *altered = used.rule.scores([values, *np.where(np.eye(len(values)), used.typical, values)])
    ranking = scores.argsort(kind="stable")
    best, second = ranking[0], ranking[:2][-1]
    effects = [float(scores[second] - scores[best] - (each[second] - each[best])) for each in altered]
    reasons = map(Reason, used.feature_names, map(_known, values), map(_known, used.typical), effects)
    return explanation._replace(
        choice=str(used.runnable(used.rule.portfolio[ranking[:1]])[0]),
        scores={used.portfolio[position]: float(scores[position]) for position in ranking},
        reasons=sorted((r for r in reasons if r.effect > 1e-9), key=lambda r: -r.effect)[:_MAX_REASONS],
    )


def _known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
