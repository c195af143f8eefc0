"""A loaded program and the questions that it answers."""

import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from combicore.arrays import as_count
from combicore.errors import InputError, LimitError
from combicore.garbage import collector_paused
from dplastar.heuristics import Heuristic, HeuristicName, Ranking
from dplastar.inference.bounds import Stop
from dplastar.inference.exact import Signed, declared_evidence, declared_queries, signed
from dplastar.inference.proofs import Plan
from dplastar.inference.strategy import answer_by_default, answer_by_search, share_of
from dplastar.inference.trees import best_proofs
from dplastar.inference.worlds import Worlds
from dplastar.limits import Limits
from dplastar.loading.facts import Fact, fact_clause, fact_statements
from dplastar.loading.image import Image, build_image
from dplastar.loading.reader import read_program, read_source
from dplastar.results import Answer, Explanation, Proof
from dplastar.runtime.program_builtins import with_predicates
from dplastar.runtime.session import Builtin, Session
from dplastar.runtime.term_builtins import DECLINED
from dplastar.syntax.parser import parse_term
from dplastar.syntax.terms import Signature, Term, parse_signature
from dplastar.syntax.tokens import Source

Query = str | Term
Queries = Query | Iterable[Query] | None
Evidence = Mapping[Any, bool] | None
MAX_COUNT = 2**40
MAX_SAMPLES = 10**7


class Program:
    """A ProbLog program, from a path or from its text. A string that ends in `.pl` is a path.

    `predicates` maps names such as "double/2" to Python functions. `facts` adds data to the program: each
    is a `Term`, or a pair of a probability and a `Term`.
    """

    def __init__(
        self,
        source: str | os.PathLike[str],
        *,
        predicates: Mapping[str, Callable[..., Any]] | None = None,
        facts: Iterable[Fact] = (),
        limits: Limits | None = None,
    ) -> None:
        if isinstance(source, str) and ("\n" in source or "%" in source or not source.endswith(".pl")):
            self.source = Source(source)
        else:
            self.source = read_source(Path(source))
        self.limits = limits or Limits()
        self._predicates, self._facts = dict(predicates or {}), list(map(fact_clause, facts))
        self._load()

    def _load(self) -> None:
        self.builtins = with_predicates(self._predicates)
        self._image = self.load_image(self.builtins)
        self._idle: deque[Session] = deque(maxlen=1)

    def load_image(self, builtins: Mapping[Signature, Builtin], libraries: Iterable[str] = ()) -> Image:
        try:
            with collector_paused():
                listing = read_program(self.source, libraries)
                listing.clauses += fact_statements(self._facts)
                return build_image(listing, builtins.keys() - DECLINED.keys())
        except RecursionError:
            cause = "consulted files, or the goals of a module, nest too deeply"
            raise LimitError(cause, self.source.path) from None

    def __getstate__(self) -> tuple[Any, ...]:
        return self.source, self.limits, self._predicates, self._facts

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.source, self.limits, self._predicates, self._facts = state
        self._load()

    def query(
        self,
        queries: Queries = None,
        evidence: Evidence = None,
        *,
        top_k: int | None = None,
        seconds: float | None = None,
        gap: float | None = None,
        heuristic: Ranking = "uniform-cost",
        exact: bool = False,
    ) -> list[Answer]:
        """The answers to `queries`, or to the program's own, given its evidence and `evidence`.

        `top_k`, `seconds` and `gap` each ask for a search, which stops at the first that is met. Without
        them, answers are exact if that fits the limits and otherwise have bounds, or with `exact` raise.
        """
        plan = search_plan(heuristic, seconds)
        if gap is not None and not 0 <= gap <= 1:
            raise InputError(f"gap must be between 0 and 1, not {gap}")
        stop = Stop(None if top_k is None else as_count(top_k, "top_k", 1, MAX_COUNT), gap)
        searches = stop != Stop() or plan != Plan()
        if searches and exact:
            raise InputError("exact cannot be combined with top_k, seconds, gap or a heuristic")
        with self._asking(queries, evidence) as question:
            if searches:
                answers = answer_by_search(*question, replace(plan, keeps_order=bool(top_k)), stop)
            else:
                answers = answer_by_default(*question, strict=exact)
        return sorted({answer.query: answer for answer in answers}.values(), key=lambda answer: answer.query)

    def explain(
        self,
        queries: Queries = None,
        *,
        top_k: int = 3,
        seconds: float | None = None,
        heuristic: Ranking = "uniform-cost",
    ) -> list[Proof]:
        """The best proofs of each query in turn. Evidence plays no part."""
        plan, count = search_plan(heuristic, seconds), as_count(top_k, "top_k", 1, MAX_COUNT)
        proofs = []
        with self._asking(queries, None) as (session, asked, _):
            for done, query in enumerate(asked):
                share = share_of(plan, session, len(asked), len(asked) - done)
                proofs += best_proofs(session, query, share, count)
        return proofs

    def most_probable(self, queries: Queries = None, evidence: Evidence = None) -> Explanation:
        """The most probable world in which the evidence holds."""
        with self._asking(queries, evidence) as question:
            return Worlds(*question).most_probable()

    def sample(
        self, count: int = 1, queries: Queries = None, evidence: Evidence = None, *, seed: int | None = None
    ) -> list[dict[str, bool]]:
        """The truth of each query's answers in worlds drawn independently, given the evidence."""
        count = as_count(count, "count", 0, MAX_SAMPLES)
        with self._asking(queries, evidence) as question:
            return list(Worlds(*question).samples(count, np.random.default_rng(seed)))

    @contextmanager
    def _asking(
        self, queries: Queries, evidence: Evidence
    ) -> Iterator[tuple[Session, list[Signed], list[Signed]]]:
        """A session, the queries and the evidence. The session is kept, as a large one loads slowly."""
        session = self._take_session()
        session.run_directives()
        if queries is None:
            asked = declared_queries(session)
        else:
            asked = [as_goal(query) for query in ([queries] if isinstance(queries, str | Term) else queries)]
        observed = [as_goal(goal, truth) for goal, truth in (evidence or {}).items()]
        yield session, asked, declared_evidence(session) + observed
        if session.is_worth_keeping:
            session.restart()
            self._idle.append(session)

    def _take_session(self) -> Session:
        with suppress(IndexError):  # another thread may be using it
            if (session := self._idle.pop()).limits == self.limits:
                return session
        return Session(self._image, self.builtins, self.limits)


def as_goal(query: Query, truth: bool = True) -> Signed:
    if not isinstance(truth, bool | np.bool_):
        raise InputError(f"evidence must be True or False, not {truth!r}")
    return signed(parse_term(query) if isinstance(query, str) else query, bool(truth))


def search_plan(heuristic: Ranking, seconds: float | None) -> Plan:
    if isinstance(heuristic, Heuristic):
        if any(parse_signature(predicate)[1] < 0 for predicate in heuristic.predicates):
            raise InputError('a heuristic\'s predicates must be a list such as ["path/2"]')
    elif heuristic not in list(HeuristicName):
        raise InputError(f"heuristic must be uniform-cost, geometric-mean or a Heuristic, not {heuristic!r}")
    if seconds is not None and not 0 < seconds < math.inf:
        raise InputError(f"seconds must be a positive number, not {seconds}")
    return Plan(heuristic, deadline=math.inf if seconds is None else time.monotonic() + seconds)
