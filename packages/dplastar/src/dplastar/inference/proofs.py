"""Driving one search: it answers the kernel's requests and hands out proofs, best first."""

import heapq
import math
import time
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from combicore.errors import CombiError, InputError, LimitError
from dplastar.engine.codes import Op
from dplastar.engine.formula import TRUE
from dplastar.engine.frontier import Search, list_choices, open_mass
from dplastar.engine.machine import Outcome, Status
from dplastar.engine.search import advance, set_estimate, set_stand_in, start_search
from dplastar.heuristics import Heuristic, Ranking
from dplastar.inference.exact import log_marginals
from dplastar.native.compiling import SLICE
from dplastar.native.structs import NONE
from dplastar.runtime.session import Goal, Session
from dplastar.runtime.weights import Weigher, weigh_by_arithmetic
from dplastar.syntax.terms import parse_signature

_MAX_NESTING = 8
_SMALL_COUNT = 100
"""Counting one proof or one negated goal gets this fraction of the compile steps."""
_NESTED_PROOFS = 64
_TIE = 1e-12


@dataclass(frozen=True)
class Plan:
    """How to search, and for how long."""

    ranking: Ranking = "uniform-cost"
    last_step: int = 2**62
    deadline: float = math.inf
    keeps_order: bool = True
    """False lets the search put off left recursion, which would otherwise hold up every proof."""
    weigh: Weigher = weigh_by_arithmetic
    learned_functors: tuple[int, ...] = ()
    """The predicates whose goals a model estimates."""
    nesting: int = 0


class Approximation(NamedTuple):
    """A literal that stands for a goal, with bounds on the probability of each way in which they differ."""

    literal: int
    missing: float = 0.0
    """The goal holds and the literal does not."""
    excess: float = 0.0

    def negated(self) -> "Approximation":
        return Approximation(self.literal ^ 1, self.excess, self.missing)


@dataclass(order=True)
class Found:
    cost: float
    """−log of its probability."""
    path: int
    answer: int = field(compare=False)
    literals: frozenset[int] = field(compare=False)
    is_product: bool = field(compare=False)


class ProofSearch:
    def __init__(self, session: Session, goal: Goal, plan: Plan, state: Search | None = None) -> None:
        """Passing the `state` of an ended search reuses its memory."""
        self.session, self.plan = session, plan
        self.proofs: list[Found] = []
        self.exhausted = False
        self.obstacle: LimitError | None = None
        """What made the search give up a derivation."""
        self._held: list[Found] = []
        self._seen: set[tuple[int, frozenset[int]]] = set()
        self._latest_cost = self._missing = self._excess = 0.0
        ranking = plan.ranking
        state = self.state = state or Search()
        state.by_geometric_mean, state.penalises_splits = ranking == "geometric-mean", not plan.keeps_order
        state.requests_estimates = bool(plan.learned_functors)
        session.machine.integers.size = 0
        if plan.learned_functors:
            session.machine.integers.assign(plan.learned_functors)
        if isinstance(ranking, Heuristic):
            keys = map(parse_signature, ranking.predicates)
            session.machine.integers.assign([session.symbols.functor(*key) for key in keys])
        start_search(session.machine, self.state, goal.term, goal.variables)

    def can_go_on(self) -> bool:
        within = self.session.machine.work < self.plan.last_step and time.monotonic() < self.plan.deadline
        return within and not self.exhausted

    def extend(self, count: int, steps: int = 2**62) -> None:
        """Search until there are `count` proofs, for at most `steps`."""
        machine = self.session.machine
        last_step = min(machine.work + steps, self.plan.last_step)
        try:
            while self._release(count) < count and machine.work < last_step and self.can_go_on():
                self._serve(self._advance(min(machine.work + SLICE, last_step)))
        except CombiError as error:
            self.session.locate(error)
            raise

    def _advance(self, until: int) -> int:
        machine = self.session.machine
        try:
            return advance(machine, self.state, until)
        except CombiError:
            if not machine.looks_ahead:
                raise
            self.state.may_look_ahead = False  # the search itself may never meet that error
            return Status.PAUSED
        finally:
            machine.looks_ahead = False

    def _release(self, count: int) -> int:
        """Hand out the proofs that no later one can beat. A proof with negation was ranked too well."""
        while self._held and len(self.proofs) < count:
            may_be_beaten = self._held[0].cost > self._latest_cost + _TIE and not self.state.by_geometric_mean
            if may_be_beaten and self.can_go_on():
                break
            self.proofs.append(heapq.heappop(self._held))
        return len(self.proofs)

    def _serve(self, status: int) -> None:
        if status == Status.NEEDS_WEIGHTS:
            self.plan.weigh(self.session, [self.state.wanted])
        elif status == Status.PROOF:
            self._hold_proof()
        elif status == Status.FOREIGN:
            self.session.reply()
        elif status == Status.NEEDS_TABLE:
            self._supply_table()
        elif status == Status.NEEDS_ESTIMATE:
            self._supply_estimate()
        elif status == Status.DONE:
            self.exhausted = True
        if self.session.is_full(self.state):
            self.plan = replace(self.plan, last_step=0)

    def _hold_proof(self) -> None:
        machine, state = self.session.machine, self.state
        is_product = list_choices(machine, state, state.path)
        literals = frozenset(machine.integers.data[: machine.integers.size] if machine.integers.size else ())
        event = state.events[state.path]
        cost = self._latest_cost = state.choices[event.choice].cost
        if (event.subject, literals) in self._seen:
            return
        self._seen.add((event.subject, literals))
        found = Found(cost, state.path, event.subject, literals, is_product)
        if not is_product:
            try:
                found.cost = -self._count(sorted(literals))
            except LimitError:
                self._missing += math.exp(-cost)
                return
        if found.cost < math.inf:
            heapq.heappush(self._held, found)

    def _count(self, literals: list[int]) -> float:
        steps = self.session.limits.compile_steps // _SMALL_COUNT
        return log_marginals(self.session, literals, [], steps, self.plan.deadline, self.plan.weigh)[0]

    def _supply_estimate(self) -> None:
        if not isinstance(self.plan.ranking, Heuristic):
            self.plan.weigh(self.session, [])  # the kernel has made its request
            return
        estimate = float(self.plan.ranking.estimate(self.session.term(self.state.wanted)))
        if not 0 <= estimate <= 1:
            raise InputError(f"a heuristic must return a probability, not {estimate}")
        set_estimate(self.state, self.state.wanted, -math.log(max(estimate, math.ulp(0))))

    def _supply_table(self) -> None:
        session, state = self.session, self.state
        machine, frame = session.machine, session.machine.frames[state.frame]
        goal, steps = Goal(frame.goal, frame.goal_variables), machine.database.steps
        completes = state.outcome == Outcome.COMPLETE
        is_negation = completes and steps[frame.step].op == Op.NONE_HOLDS
        allowance = min(self.plan.last_step - machine.work, session.limits.steps) // 2
        try:
            if is_negation:
                answers = session.answers(goal, machine.work + allowance, self.plan.deadline)
                literals = [answer.literal for answer in answers]
                if literals and TRUE not in literals:  # find out now whether a proof with it could be counted
                    self._count([literal ^ 1 for literal in literals])
            else:
                keeps_duplicates = completes and steps[frame.step - 1].detail == 1
                session.fill_table(goal, keeps_duplicates, machine.work + allowance, self.plan.deadline)
        except LimitError as error:
            self.obstacle = error
            if is_negation and self.plan.nesting < _MAX_NESTING:
                self._stand_in(goal)
            else:
                state.choices[state.events[state.path].choice].abandoned = True
                state.outcome = Outcome.FAILED

    def _stand_in(self, goal: Goal) -> None:
        approximation = approximate(self.session, goal, self.plan)
        set_stand_in(self.session.machine, self.state, goal.term, approximation.literal)
        self._excess += approximation.missing
        self._missing += approximation.excess

    def depth_error(self) -> LimitError | None:
        """The error for the last derivation that went too deep, if any did."""
        if self.state.too_deep == NONE:
            return None
        machine = self.session.machine
        frame = machine.frames[self.state.too_deep]
        machine.clause, machine.caller = frame.clause, frame.caller
        error = LimitError("calls nest deeper than the limit (depth)")
        self.session.locate(error)
        return error

    def disjunction(self, proofs: list[Found]) -> int:
        conjunctions = [self.session.combine(sorted(proof.literals), conjunctive=True) for proof in proofs]
        return self.session.combine(conjunctions, conjunctive=False)

    def _gave_up(self) -> bool:
        return bool(self.state.choices.view()["abandoned"].any())

    def errors(self) -> tuple[float, float]:
        """The `missing` and `excess` of the disjunction of `proofs`."""
        held = sum(math.exp(-proof.cost) for proof in self._held)
        missing = open_mass(self.session.machine, self.state) + held + self._missing
        state = self.state
        if state.frontier.size or state.tasks.size or state.outcome != Outcome.FAILED or self._gave_up():
            missing = max(missing, math.ulp(0))  # it may be too small for a float, but it is there
        return min(missing, 1.0), min(self._excess, 1.0)


def approximate(session: Session, goal: Goal, plan: Plan) -> Approximation:
    """A few of a goal's proofs, found with half of the steps that the plan has left."""
    work = session.machine.work
    allowance = min(plan.last_step - work, session.limits.search_steps) // 2
    search = ProofSearch(
        session, goal, replace(plan, last_step=work + allowance, keeps_order=False, nesting=plan.nesting + 1)
    )
    search.extend(_NESTED_PROOFS)
    return Approximation(search.disjunction(search.proofs), *search.errors())
