"""`auto` with (epsilon, delta): the paper's guarantee from about two answers per pair.

1. A budgeted run finds a good clustering, with no guarantee: the challenger.
2. KwikCluster on a short test of each pivot pair gives one with a guarantee: the incumbent.
3. The challenger replaces it only by winning a duel of fresh answers on the pairs where they differ.

docs/guarantee.md has the proof, and uses these names.
"""

from math import ceil, e, log

import numpy as np

from combicore.arrays import Bools, Floats, Int32s
from combicore.errors import LimitError
from combicore.jit import kernel
from noisycc.evidence import Evidence
from noisycc.pair_index import pair_hash, scramble, unit_interval
from noisycc.repeats import repeats_itself, trial_repeats
from noisycc.result import Guarantee
from noisycc.solver.level import clusters_of
from noisycc.strategies.budgeted import spend
from noisycc.strategies.inquiry import MAX_BATCH, Batches, Inquiry
from noisycc.strategies.pivot import pivot_order

_CHALLENGER_ANSWERS_PER_PAIR, _CHALLENGER_ANSWERS_PER_ITEM, _CHALLENGER_ROUNDS = 1.4, 150, 30
_FIRST_WINDOW, _WINDOW_GROWTH = 4, 1.15
_DUEL_ANSWERS, _DUEL_BATCH = 1200, 80
# The duel's share of epsilon and of delta, and the lead b that it needs beyond its slope.
_DUEL_SHARE, _DUEL_LEAD = 0.1, 50
_MAX_LEAD = 10**6


def certified(inquiry: Inquiry, epsilon: float) -> Batches:
    task, evidence, notes = inquiry.task, inquiry.evidence, inquiry.notes
    lead = required_lead(epsilon, task.delta)
    # Salts the pivots, which must be independent of what an earlier task left in the journal.
    notes.setdefault("earlier_answers", evidence.num_answers)
    if "challenger" not in notes:
        budget = ceil(
            min(_CHALLENGER_ANSWERS_PER_PAIR * task.num_pairs, _CHALLENGER_ANSWERS_PER_ITEM * task.n)
        )
        yield from spend(inquiry, budget, _CHALLENGER_ROUNDS)
        yield from _try_repeats(inquiry)
        notes["challenger"], notes["judge_repeats"] = inquiry.labels, repeats_itself(evidence)
    inquiry.labels = challenger = np.array(notes["challenger"], np.int32)
    tests = _Tests(evidence, None if notes["judge_repeats"] else lead, task.seed)
    incumbent = np.arange(task.n, dtype=np.int32)
    yield from _pivot_on_tests(inquiry, tests, challenger, incumbent)
    pairs, challenger_joins = _differences(evidence, challenger, incumbent)
    if notes["judge_repeats"]:
        yield from inquiry.top_up(pairs, 1)
        wins = np.where(challenger_joins, 1, -1) @ (evidence.mean_answers(pairs) - 0.5) > 0
    else:
        yield from _duel(inquiry, pairs, challenger_joins, duel_slope(len(pairs), epsilon, task.delta))
        wins = notes["challenger_wins"]
    inquiry.labels = challenger if wins else incumbent
    inquiry.guarantee = Guarantee(
        epsilon, task.delta, "answers" if notes["judge_repeats"] else "similarities"
    )


def required_lead(epsilon: float, delta: float) -> int:
    """The least h with 1 + q(c)(e^θ − 1) ≤ e^(2θc) for all c, where q(c) = c^h / (c^h + (1 − c)^h)."""
    theta = 2 * log(1 / ((1 - _DUEL_SHARE) * delta)) / ((1 - _DUEL_SHARE) * epsilon)
    # Both sides rise with c, so comparing q at each cell's right end with the bound at its left is rigorous.
    # Below the first cell q(c) ≤ c·(q/c at that cell) and e^x − 1 ≥ x, which the first comparison covers.
    edges = np.geomspace(1e-3 / max(theta, 1), 1 - 1e-9, 20_000)
    left, right = edges[:-1], edges[1:]
    log_excess = theta + np.log(-np.expm1(-theta))
    log_room = 2 * theta * left + np.log(-np.expm1(-2 * theta * left))
    log_room[0] = np.log(2 * theta * left[0])
    lead = 1
    while lead <= _MAX_LEAD:
        if (log_excess - np.logaddexp(0, lead * np.log((1 - right) / right)) <= log_room).all():
            return lead
        lead += 1 + lead // 50
    raise LimitError(f"epsilon {epsilon:g} would take over {_MAX_LEAD:,} answers on each pair")


def duel_slope(differences: int, epsilon: float, delta: float) -> float:
    """The least κ ≥ 0 with D e^(−2bκ) / 2eb ≤ 0.1 ε · 0.1 δ, for clusterings that differ on D pairs."""
    return log(max(differences / (2 * e * _DUEL_LEAD * _DUEL_SHARE**2 * epsilon * delta), 1)) / (
        2 * _DUEL_LEAD
    )


def _try_repeats(inquiry: Inquiry) -> Batches:
    """Settle whether the judge repeats itself, on the answers that fit worst."""
    evidence = inquiry.evidence
    answered = np.flatnonzero(evidence.tallies.counts).astype(np.int32)
    missing = trial_repeats(evidence) - evidence.num_repeats
    if missing > 0 and len(answered) and not evidence.has_changed_its_mind:
        together = np.equal(*inquiry.labels[evidence.pairs[answered].T])
        fit = evidence.asks(answered) - np.abs(evidence.mean_answers(answered) - together) / 2
        yield np.resize(answered[np.argsort(fit + inquiry.rng("repeats").random(len(fit)) / 4)], missing)


def _rounded(evidence: Evidence, start: int, seed: int) -> tuple[Int32s, Bools]:
    """The answers from `start` on: their pairs, and each rounded up with its value as the chance."""
    log = evidence.log(start)
    coins = _coins(evidence.pairs, log.pairs, evidence.asks(), np.uint64(seed))
    return log.pairs, coins < np.nan_to_num(log.values, nan=0.5)


@kernel
def _coins(known: Int32s, pairs: Int32s, asks: Int32s, seed: np.uint64) -> Floats:
    """A uniform number for each of the latest answers, fixed by its pair and its place among that pair's."""
    coins = np.empty(len(pairs))
    for row in range(len(pairs) - 1, -1, -1):
        pair = pairs[row]
        bits = scramble(
            pair_hash(known[pair, 0], known[pair, 1]) + scramble(scramble(seed) + np.uint64(asks[pair]))
        )
        coins[row] = unit_interval(bits)
        asks[pair] -= 1
    return coins


class _Tests:
    """Each pair's test: the first answer to lead by `lead` decides. With no `lead`, the only answer does."""

    def __init__(self, evidence: Evidence, lead: int | None, seed: int) -> None:
        self._evidence, self._lead, self._seed = evidence, lead, seed
        self._leads, self._answers_read = np.zeros(0, np.int32), 0

    def state(self, pairs: Int32s) -> tuple[Floats, Int32s]:
        """Which way each pair leans, and the fewest further answers that could decide it."""
        evidence = self._evidence
        if self._lead is None:
            is_new = evidence.asks(pairs) == 0
            return np.where(
                is_new, 0.0, np.where(evidence.mean_answers(pairs) > 0.5, 1.0, -1.0)
            ), is_new.astype(np.int32)
        if len(self._leads) < len(evidence.index):
            self._leads = np.append(self._leads, np.zeros(len(evidence.index), np.int32))
        if self._answers_read < evidence.num_answers:
            _advance(self._leads, *_rounded(evidence, self._answers_read, self._seed), self._lead)
            self._answers_read = evidence.num_answers
        return self._leads[pairs] / self._lead, self._lead - np.abs(self._leads[pairs])


@kernel
def _advance(leads: Int32s, pairs: Int32s, answers: Bools, limit: int) -> None:
    for row, pair in enumerate(pairs):
        if abs(leads[pair]) < limit:
            leads[pair] += 1 if answers[row] else -1


def _pivot_on_tests(inquiry: Inquiry, tests: _Tests, guide: Int32s, labels: Int32s) -> Batches:
    """Fill `labels` exactly as KwikCluster would on the tests' outcomes, but test several pivots a round.

    Undecided tests are guessed from `guide` to foresee the next pivots. A wrong guess only wastes answers.
    """
    unsettled, window = pivot_order(inquiry), float(_FIRST_WINDOW)
    while len(unsettled) > 1:
        batches: list[Int32s] = []
        remaining, size = unsettled, 0
        while len(remaining) > 1 and len(batches) < window and size < MAX_BATCH:
            centre, others = remaining[0], remaining[1:]
            pairs = inquiry.star(centre, others)
            leaning, missing = tests.state(pairs)
            joins = leaning + np.where(guide[others] == guide[centre], 0.6, -0.6) * (missing > 0) > 0
            remaining = others[~joins]
            if missing.any():
                batches.append(np.repeat(pairs, missing))
                size += len(batches[-1])
            elif not batches:
                labels[others[joins]], unsettled = centre, remaining
        if batches:
            yield np.concatenate(batches)
            window = min(window * _WINDOW_GROWTH, inquiry.task.n)


def _differences(evidence: Evidence, first: Int32s, second: Int32s) -> tuple[Int32s, Bools]:
    """The pairs that only one of two clusterings joins, and whether that is the first."""
    found = []
    for joining, other in ((first, second), (second, first)):
        pairs = [np.empty((0, 2), np.int64)]
        for members in map(np.array, clusters_of(joining)):
            if len(members) > 1 and (other[members] != other[members[0]]).any():
                pairs.append(members[np.argwhere(other[members, None] < other[members])])
        found.append(evidence.index.add(np.concatenate(pairs).astype(np.int32)))
    return np.concatenate(found), np.arange(len(found[0]) + len(found[1])) < len(found[0])


def _duel(inquiry: Inquiry, pairs: Int32s, challenger_joins: Bools, slope: float) -> Batches:
    """Ask random differences until the challenger's lead after t answers is b + κt, or is unlikely to be."""
    evidence, notes = inquiry.evidence, inquiry.notes
    start = notes.setdefault("duel_start", evidence.num_answers)
    side = np.zeros(len(evidence.index), np.int32)
    side[pairs] = np.where(challenger_joins, 1, -1)
    draws = inquiry.rng("duel").choice(pairs, _DUEL_ANSWERS) if len(pairs) else pairs
    while True:
        asked, answers = _rounded(evidence, start, inquiry.task.seed)
        lead = float(side[asked] @ np.where(answers, 1, -1) - slope * len(asked))
        left = max(len(draws) - len(asked), 0)
        # Going on is pointless if even a generous estimate of the challenger's rate would fall short.
        hope = lead + left * (lead + 2 * np.sqrt(len(asked)) + 1) / (len(asked) + 1)
        if lead >= _DUEL_LEAD or hope < _DUEL_LEAD or not left:
            notes["challenger_wins"] = lead >= _DUEL_LEAD
            return
        yield draws[len(asked) :][:_DUEL_BATCH]
