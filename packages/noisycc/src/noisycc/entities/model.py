"""The likeliest entities, given the answers.

A clustering scores the log-likelihood ratios of the pairs inside its clusters, less a cost for each join:
the prior log-odds against a match, plus support that grows with the smaller side, so that one wrong "yes"
does not chain two groups. Clustering and fitting the noise alternate, as in EM.
"""

from math import comb, log

import numpy as np

from combicore.arrays import Floats, Int32s
from noisycc.entities import doubts as doubting
from noisycc.entities.doubts import Doubts, Odds
from noisycc.entities.noise import Noise, fit_noise
from noisycc.entities.priors import CandidatePriors, chance_of
from noisycc.entities.questions import choose_questions
from noisycc.entities.survey import Layout, Survey, new_links
from noisycc.evidence import Evidence
from noisycc.repeats import repeats_itself, worth_of_asking
from noisycc.solver.level import contract, item_level, members_by_group, renumber, weight_inside
from noisycc.solver.moves import by_strongest_edge
from noisycc.solver.multilevel import cycle, singletons
from noisycc.task import Task

_SUPPORT_IN_YES_ANSWERS = 0.25
_MIN_MATCH_COST = 0.3
_MAX_SCEPTICISM = 0.8
_MIN_CORRELATION = 0.01
_MUST_LINK_WEIGHT = 1e6
# A question is not worth asking if it is expected to mend fewer wrong pairs than this.
_MIN_URGENCY = log(1e-6)
_MAX_FITTED_PAIRS = 50_000
_FIRST_FITS = 5
# Up to this many known pairs, further passes cost nothing that anyone would notice.
_MAX_SMALL_PAIRS = 100_000


class EntityModel:
    """After `update`, `labels` is the clustering, and `match_chances` has a probability for each pair."""

    def __init__(self, task: Task, evidence: Evidence, rng: np.random.Generator) -> None:
        self._task, self._evidence, self._rng = task, evidence, rng
        self.noise = Noise()
        self.labels = task.constraints.groups
        self._match_cost = log(max(task.n, 2)) / 2 if task.candidates is None else 1.0
        self._candidates: CandidatePriors | None = None
        if task.candidates is not None:
            # The session numbered the candidates before any other pair, so they count from 0.
            numbers = evidence.index.add(task.candidates)
            count = numbers.max(initial=-1) + 1
            scores = None if task.scores is None else np.bincount(numbers, task.scores) / np.bincount(numbers)
            self._candidates = CandidatePriors(task.n, evidence.pairs[:count], scores)
        self._must_link = evidence.index.add(task.constraints.must_link)
        self._cannot_link = evidence.index.add(task.constraints.cannot_link)
        self._tie_breaks = np.random.default_rng(task.seed).random(task.n)
        self._fitted_answers = 0

    def update(self, fits: int | None = None, labels: Int32s | None = None) -> None:
        """Take `fits` steps of EM. With `labels`, assess that clustering instead of searching for one."""
        # One step a batch keeps up with evidence that grows slowly; a journal brings it all at once.
        answers, fitted = self._evidence.num_answers, self._fitted_answers
        is_sudden = answers > 4 * fitted and (self._is_small or answers > 2 * self._task.n)
        self._fitted_answers = answers
        for _ in range(fits or (_FIRST_FITS if is_sudden else 1)):
            self._survey = self._weigh_pairs()
            self.labels = self._search() if labels is None else labels
            self._examine()
            self._refit()

    @property
    def confidence(self) -> Floats:
        """The chance that each item belongs where it is rather than alone or in another cluster."""
        return chance_of(self._odds.leads)

    def questions(self, size: int) -> Int32s:
        """Up to `size` pairs whose answers would mend the most."""
        survey, layout, doubts = self._survey, self._layout, self._doubts
        if survey.may_ask_any:
            spans = np.concatenate((doubts.spans[: doubts.filled[0]], np.empty((size, 4), np.int32)))
            doubts = doubts._replace(spans=spans, urgency=np.resize(doubts.urgency, len(spans)))
            ties = np.minimum.reduceat(self._tie_breaks[layout.items], layout.starts[:-1])
            largest_first = np.argsort(ties - np.diff(layout.starts)).astype(np.int32)
            doubting.doubt_strangers(survey, layout, new_links(len(ties)), largest_first, size, doubts)
        return choose_questions(survey, layout, doubts, self._evidence.index, size, self._rng)

    @property
    def _is_small(self) -> bool:
        return len(self._evidence.index) <= _MAX_SMALL_PAIRS

    def _weigh_pairs(self) -> Survey:
        task, evidence, noise = self._task, self._evidence, self.noise
        weights = noise.pair_weights(evidence)
        # Only a pair that was never asked has the worth 1, even if repeats are independent.
        worth = worth_of_asking(evidence, max(noise.correlation, _MIN_CORRELATION), task.max_repeats)
        priors = np.zeros(len(weights), np.float32)
        if self._candidates is not None:
            log_odds = self._candidates.log_odds()
            priors[: len(log_odds)], worth[len(log_odds) :] = log_odds, 0
            # A score sways a pair's votes, but never turns them round.
            weights = np.sign(weights) * np.maximum(
                np.sign(weights) * (weights + priors), np.abs(weights) / 2
            )
        weights[self._must_link], weights[self._cannot_link] = _MUST_LINK_WEIGHT, -np.inf
        worth[self._must_link] = worth[self._cannot_link] = 0
        yes, no = map(float, noise.answer_weights(noise.true_yes, noise.false_yes))
        # One pair's answers must be able to join it, or rare matches would pass for noise.
        correlation = max(noise.proven_correlation(evidence), _MIN_CORRELATION)
        match_cost = min(self._match_cost, _MAX_SCEPTICISM * yes / correlation)
        edges = evidence.adjacency.edges
        return Survey(
            level=item_level(evidence.adjacency, weights, task.constraints.sources),
            edges=edges,
            worth=worth.astype(np.float32).take(edges),
            priors=priors.take(edges),
            size_cost=self._size_cost(match_cost, yes),
            match_cost=match_cost,
            yes_weight=yes,
            no_weight=no,
            may_ask_any=task.candidates is None,
        )

    def _size_cost(self, match_cost: float, yes_weight: float) -> Floats:
        """Joining two items costs `match_cost`; joining two groups of s about 1.4 (s − 1) supports more."""
        # Where any pair may be asked, a doubtful merge is put to the test instead.
        support = 0 if self._candidates is None else _SUPPORT_IN_YES_ANSWERS * yes_weight
        sizes = np.arange(self._task.n + 1)
        joins = np.maximum(sizes - 1, 0)
        return match_cost * joins + support * (sizes * np.log(joins + 1) - np.log(4) * joins)

    def _search(self) -> Int32s:
        level, size_cost, groups = self._survey.level, self._survey.size_cost, self._task.constraints.groups
        if len(self._must_link):
            level = contract(level, groups, int(groups.max()) + 1)
        starts = []
        if self._is_small or not level.sources.size:
            starts.append(np.empty(len(level.sizes), np.int32))
            starts[0][groups] = self.labels
        if self._is_small or level.sources.size:
            # A fresh start undoes what sources locked in. Its joins are cheaper at first, because several
            # answers may justify a cluster that none of them would begin alone.
            cheaper = self._size_cost(self._survey.match_cost / 2, self._survey.yes_weight)
            starts.append(cycle(level, singletons(level), self._rng, cheaper, 0, by_strongest_edge(level)))
        order = None if self._is_small else singletons(level)  # reads memory in order
        found = [cycle(level, start, self._rng, size_cost, 1 + self._is_small, order) for start in starts]
        scores = [weight_inside(level, each) - size_cost[np.bincount(each[groups])].sum() for each in found]
        return found[np.argmax(scores)][groups]

    def _examine(self) -> None:
        survey, labels = self._survey, self.labels.copy()
        count = renumber(labels)
        starts, items = members_by_group(labels, count)
        places = np.empty_like(items)
        places[items] = np.arange(len(items))
        sources = np.zeros((count, survey.level.sources.shape[1]), np.uint64)
        np.bitwise_or.at(sources, labels, survey.level.sources)
        self._layout = layout = Layout(
            labels, labels.take(survey.level.neighbours), starts, items, places, sources
        )
        most = 3 * len(labels) + len(self._evidence.index)
        self._doubts = Doubts(
            np.empty((most, 4), np.int32), np.empty(most, np.float32), np.zeros(1, np.int32), _MIN_URGENCY
        )
        self._odds = odds = Odds(
            np.zeros(len(labels)), np.zeros(len(labels)), np.zeros(len(self._evidence.index))
        )
        doubting.doubt_cuts(survey, layout, np.zeros(len(labels)), self._doubts)
        doubting.doubt_items(survey, layout, new_links(count), odds, self._doubts)
        self._merges = doubting.doubt_links(survey, layout, new_links(count), odds, self._doubts)
        self.match_chances = chance_of(odds.pairs)

    def _refit(self) -> None:
        evidence, labels = self._evidence, self._layout.labels
        answered = np.flatnonzero(evidence.tallies.counts).astype(np.int32)
        if not len(answered):
            return
        stride = -(-len(answered) // _MAX_FITTED_PAIRS)
        sample = answered[::stride]
        self.noise = fit_noise(evidence, sample, self.match_chances)
        if self._candidates is not None:
            self._candidates.fit(sample, self.match_chances)
        if not (evidence.has_changed_its_mind or repeats_itself(evidence) or self._task.max_repeats == 1):
            return  # the joins so far took the judge's word, and say nothing of how common matches are
        # Each join is one trial that succeeded, however many pairs inside the cluster confirmed it.
        clusters = len(self._layout.starts) - 1
        tried, expected_joins = self._merges
        if self._candidates is None:
            apart = stride * np.count_nonzero(np.not_equal(*labels[evidence.pairs[sample].T]))
            tried = min(comb(clusters, 2), int(apart))
        matches = max(len(labels) - clusters - len(self._must_link), 0) + expected_joins + 1
        self._match_cost = max(log((max(tried - expected_joins, 0) + 1) / matches), _MIN_MATCH_COST)
