"""Lower and upper bounds on a query's probability, from the proofs found and the mass still open."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from combicore.errors import LimitError
from dplastar.inference.exact import Signed, impossible_evidence, instances, log_marginals, named_answer
from dplastar.inference.proofs import Approximation, Found, Plan, ProofSearch, approximate
from dplastar.native.compiling import SLICE
from dplastar.results import Answer
from dplastar.runtime.session import Session

_COUNT_SHARE = 20
"""Counting the proofs of one round gets this fraction of the compile steps."""


@dataclass(frozen=True)
class Stop:
    """When to stop searching, other than at the plan's limits."""

    top_k: int | None = None
    gap: float | None = None


class Evidence(NamedTuple):
    """Literals whose conjunction approximates the evidence, with the errors of an `Approximation`."""

    literals: list[int]
    missing: float = 0.0
    excess: float = 0.0


def prepare_evidence(session: Session, evidence: list[Signed], plan: Plan) -> Evidence:
    """The evidence itself if it can be grounded and counted, and else some proofs of each observation."""
    machine, limits = session.machine, session.limits
    with suppress(LimitError):
        last_step = machine.work + limits.search_steps
        found = [
            pair for observed in evidence for pair in instances(session, observed, last_step, plan.deadline)
        ]
        evidence, literals = [observed for observed, _ in found], [literal for _, literal in found]
        if (
            log_marginals(session, literals, [], limits.compile_steps // _COUNT_SHARE, plan.deadline)[0]
            == -math.inf
        ):
            raise impossible_evidence()
        return Evidence(literals)
    parts = []
    for observed in evidence:
        goal = session.goal(observed.goal)
        if goal.variables:
            raise LimitError(
                f"the evidence {session.excerpt(observed.goal)} has too many instances to ground"
            )
        part = approximate(
            session, goal, replace(plan, last_step=machine.work + limits.search_steps // len(evidence))
        )
        parts.append(part if observed.truth else part.negated())
    missing, excess = sum(part.missing for part in parts), sum(part.excess for part in parts)
    return Evidence([part.literal for part in parts], missing, excess)


def _relative(mass: float, log_total: float) -> float:
    return math.exp(min(math.log(mass) - log_total, 300)) if mass else 0.0


def _interval(
    share: float, log_total: float, query: Approximation, evidence: Evidence
) -> tuple[float, float]:
    """Bound P(q | e) = a / (a + b), where a = P(q, e) and b = P(not q, e).

    `share` is that ratio for the approximations, and all masses are in units of their P(e).
    """
    if log_total == -math.inf:
        if not evidence.missing:
            raise impossible_evidence()
        return 0.0, 1.0
    missing, excess, gained, lost = (
        _relative(mass, log_total)
        for mass in (query.missing, query.excess, evidence.missing, evidence.excess)
    )
    least, most = max(share - excess, 0.0), min(share + missing, 1.0)
    low_a, high_b = max(least - lost, 0.0), 1 - least + gained
    high_a, low_b = most + gained, max(1 - most - lost, 0.0)
    return low_a / (low_a + high_b) if low_a else 0.0, high_a / (high_a + low_b) if high_a else 0.0


class BoundedQuery:
    """The search for one query, in rounds that double the proofs. `answers` holds after any of them."""

    def __init__(self, session: Session, query: Signed, evidence: Evidence, plan: Plan) -> None:
        self._session, self._query, self._evidence = session, query, evidence
        self._goal = session.goal(query.goal)
        self.search = ProofSearch(session, self._goal, plan)
        self.answers = [self._answer(self._goal.term, 0.0, 0.0, 1.0, exact=False)]

    def _answer(self, term: int, estimate: float, lower: float, upper: float, exact: bool) -> Answer:
        shown = Signed(named_answer(self._session, term, self._query.goal), self._query.truth).term()
        if exact:
            lower = upper = estimate
        return Answer(self._session.show(shown), min(max(estimate, lower), upper), lower, upper, exact, shown)

    def run(self, stop: Stop) -> None:
        search, count, steps = self.search, 1, SLICE // 16
        while True:
            search.extend(count, steps)
            try:
                self.answers = self._bounds()
            except LimitError:
                return
            narrow = stop.gap is not None and all(a.upper - a.lower <= stop.gap for a in self.answers)
            if narrow or len(search.proofs) == stop.top_k or time.monotonic() > search.plan.deadline:
                return
            if len(search.proofs) == count:
                count = min(2 * count, stop.top_k or 2 * count)
            elif search.can_go_on():
                steps *= 2
            else:
                return

    def _bounds(self) -> list[Answer]:
        session, search, evidence = self._session, self.search, self._evidence
        missing, excess = search.errors()
        proofs: dict[int, list[Found]] = {}
        for proof in search.proofs:
            proofs.setdefault(proof.answer, []).append(proof)
        if not proofs or (self._goal.variables and missing):
            proofs.setdefault(self._goal.term, [])  # stands for each answer that has no proof yet
        parts = [Approximation(search.disjunction(found), missing, excess) for found in proofs.values()]
        parts = [part if self._query.truth else part.negated() for part in parts]
        steps = session.limits.compile_steps // _COUNT_SHARE
        total, joint = log_marginals(
            session, evidence.literals, [part.literal for part in parts], steps, search.plan.deadline
        )
        exact = not (missing or excess or evidence.missing or evidence.excess)
        answers = []
        for term, part, log_joint in zip(proofs, parts, joint.tolist(), strict=True):
            share = math.exp(min(log_joint - total, 0)) if total > -math.inf else 0.0
            answers.append(self._answer(term, share, *_interval(share, total, part, evidence), exact))
        return answers
