"""Choosing between exact inference and search, and sharing the limits between queries."""

import math
import time
from contextlib import suppress
from dataclasses import replace

from combicore.errors import LimitError
from dplastar.inference.bounds import BoundedQuery, Stop, prepare_evidence
from dplastar.inference.exact import Conditionals, Signed, evidence_literals, ground_all, instances
from dplastar.inference.proofs import Plan
from dplastar.native.compiling import SLICE
from dplastar.results import Answer
from dplastar.runtime.session import Session
from dplastar.syntax.terms import variables

_FALLBACK = Stop(top_k=4096, gap=1e-9)
_FIRST_TRY, _MUCH_SMALLER = 100, 0.75
_FEWEST_STEPS = SLICE // 16


def _exact_answer(text: str, query: Signed, probability: float) -> Answer:
    return Answer(text, probability, probability, probability, True, query.term())


def _count_what_fits(
    session: Session, evidence: list[int], literals: list[int]
) -> tuple[dict[int, float], LimitError | None]:
    """The probability of each literal that can be compiled, and the error if some cannot.

    One circuit shares work between queries, but must track them all at once. So if it does not come
    quickly, the queries that depend on much less of the program are tried alone.
    """
    limit, known = session.limits.compile_steps, dict[int, float]()
    together = Conditionals(session, evidence, literals)
    with suppress(LimitError):
        return together.count(limit // _FIRST_TRY), None
    left = list(dict.fromkeys(literals))
    share = limit // (2 * len(left) or 1)
    separate = (Conditionals(session, evidence, [literal]) for literal in left if share >= _FEWEST_STEPS)
    smaller = (alone for alone in separate if alone.size < _MUCH_SMALLER * together.size)
    with suppress(LimitError):
        for alone in smaller:
            known |= alone.count(share)
    if known and known.keys() >= set(left):
        return known, None
    try:
        return together.count(limit), None
    except LimitError as error:
        for alone in smaller:
            with suppress(LimitError):
                known |= alone.count(share)
        return known, error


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
    known, reason = _count_what_fits(session, observed, [literal for _, literal in grounded.values()])
    answers = [
        _exact_answer(text, query, known[literal])
        for text, (query, literal) in grounded.items()
        if literal in known
    ]
    if reason is None:
        return answers
    if strict:
        raise reason
    hard = [query for query, literal in grounded.values() if literal not in known]
    if hard and session.machine.saw_unbound:  # an answer, asked by itself, may mean something else
        hard = queries
    bounded = {
        answer.query: answer for answer in _fall_back(session, hard, evidence, reason, is_grounded=True)
    }
    return list((bounded | {answer.query: answer for answer in answers}).values())


def _fall_back(
    session: Session, queries: list[Signed], evidence: list[Signed], reason: LimitError, is_grounded: bool
) -> list[Answer]:
    answers = []
    for bounded in _search_each(session, queries, evidence, Plan(keeps_order=False), _FALLBACK):
        lower, upper = bounded.answers[0].lower, bounded.answers[0].upper
        is_stuck = bounded.search.depth_error() or not bounded.search.proofs
        if not is_grounded and is_stuck and lower < upper and (lower == 0 or upper == 1):
            raise reason
        answers += [
            answer if answer.exact else replace(answer, note=str(reason)) for answer in bounded.answers
        ]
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
    """A query's answers, to be searched one by one, if they are quick to find and mean the same alone."""
    if variables(query.goal):
        with suppress(LimitError):
            last_step = session.machine.work + min(session.limits.steps, 4 * SLICE)
            found = instances(session, query, last_step, plan.deadline)
            if not session.machine.saw_unbound:
                return [instance for instance, _ in found]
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
