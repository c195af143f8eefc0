"""Choosing between exact inference and search, and sharing the limits between queries."""

import math
import time
from contextlib import suppress
from dataclasses import replace

from combicore.errors import LimitError
from dplastar.inference.bounds import BoundedQuery, Stop, prepare_evidence
from dplastar.inference.exact import Signed, conditional, evidence_literals, ground_all, instances
from dplastar.inference.proofs import Plan
from dplastar.native.compiling import SLICE
from dplastar.results import Answer
from dplastar.runtime.session import Session
from dplastar.syntax.terms import variables

_FALLBACK = Stop(top_k=4096, gap=1e-9)


def _exact_answer(text: str, query: Signed, probability: float) -> Answer:
    return Answer(text, probability, probability, probability, True, query.term())


def answer_by_default(
    session: Session, queries: list[Signed], evidence: list[Signed], strict: bool
) -> list[Answer]:
    """Exact answers where they fit the limits. Otherwise bounds, or if `strict` the error."""
    try:
        observed, grounded = evidence_literals(session, evidence), ground_all(session, queries)
    except LimitError as error:
        if strict or any(variables(query.goal) for query in queries):
            raise
        session.reset()
        return _fall_back(session, queries, evidence, error, is_grounded=False)
    steps = session.limits.compile_steps
    try:
        probabilities = conditional(session, observed, [literal for _, literal in grounded.values()], steps)
        pairs = zip(grounded.items(), probabilities, strict=True)
        return [_exact_answer(text, query, probability) for (text, (query, _)), probability in pairs]
    except LimitError as error:
        reason = error
    answers, hard = [], []
    for text, (query, literal) in grounded.items():  # what is too much together may be easy alone
        try:
            if len(grounded) == 1:
                raise reason
            answers.append(
                _exact_answer(text, query, *conditional(session, observed, [literal], steps // len(grounded)))
            )
        except LimitError:
            if strict:
                raise reason from None
            hard.append(query)
    return answers + _fall_back(session, hard, evidence, reason, is_grounded=True)


def _fall_back(
    session: Session, queries: list[Signed], evidence: list[Signed], reason: LimitError, is_grounded: bool
) -> list[Answer]:
    answers = []
    for bounded in _search_each(session, queries, evidence, Plan(keeps_order=False), _FALLBACK):
        answer = bounded.answers[0]
        is_stuck = bounded.search.depth_error() or not bounded.search.proofs
        if (
            not is_grounded
            and is_stuck
            and answer.lower < answer.upper
            and {answer.lower, answer.upper} & {0, 1}
        ):
            raise reason
        answers.append(answer if answer.exact else replace(answer, note=str(reason)))
    return answers


def answer_by_search(
    session: Session, queries: list[Signed], evidence: list[Signed], plan: Plan, stop: Stop
) -> list[Answer]:
    queries = [instance for query in queries for instance in _instances_if_few(session, query, plan)]
    answers = []
    for bounded in _search_each(session, queries, evidence, plan, stop):
        error = bounded.search.depth_error()
        if error and not bounded.search.proofs and bounded.answers[0].upper - bounded.answers[0].lower >= 1:
            raise error
        answers += [replace(answer, note=str(error)) if error else answer for answer in bounded.answers]
    return answers


def _instances_if_few(session: Session, query: Signed, plan: Plan) -> list[Signed]:
    if variables(query.goal):
        with suppress(LimitError):
            last_step = session.machine.work + min(session.limits.steps, 4 * SLICE)
            return [instance for instance, _ in instances(session, query, last_step, plan.deadline)]
    return [query]


def share_of(plan: Plan, session: Session, searches: int, left: int) -> Plan:
    """The plan for the next of `left` searches, out of `searches` in all."""
    if plan.deadline < math.inf:
        now = time.monotonic()
        return replace(plan, deadline=now + (plan.deadline - now) / left)
    steps = session.limits.search_steps
    return replace(plan, last_step=session.machine.work + max(steps // searches, min(steps, SLICE)))


def _search_each(
    session: Session, queries: list[Signed], evidence: list[Signed], plan: Plan, stop: Stop
) -> list[BoundedQuery]:
    if not queries:
        return []
    observed, searched = prepare_evidence(session, evidence, share_of(plan, session, 1, 2)), []
    for done, query in enumerate(queries):
        searched.append(
            BoundedQuery(session, query, observed, share_of(plan, session, len(queries), len(queries) - done))
        )
        try:
            searched[-1].run(stop)
        except KeyboardInterrupt:  # the bounds so far hold, so keep them
            return searched + [BoundedQuery(session, rest, observed, plan) for rest in queries[done + 1 :]]
    return searched
