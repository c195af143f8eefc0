"""The likeliest entities, given the answers.

A clustering scores the log-likelihood ratios of the pairs inside its clusters, less a cost for each join:
the prior log-odds against a match, plus support that grows with the smaller side, so that one wrong "yes"
does not chain two groups. Clustering and fitting the noise alternate, as in EM.
"""

import numpy as np

from combicore.arrays import Floats, Int32s
from noisycc.entities import doubts as doubting
from noisycc.entities.doubts import Doubts
from noisycc.entities.noise import Noise, fit_noise
from noisycc.entities.priors import CandidatePriors, chance_of
from noisycc.entities.questions import choose_questions
from noisycc.entities.survey import Layout, Survey
from noisycc.evidence import Evidence
from noisycc.repeats import worth_of_asking
from noisycc.solver.level import contract, item_level, members_by_group, renumber, weight_inside
from noisycc.solver.moves import by_strongest_edge
from noisycc.solver.multilevel import cycle, singletons
from noisycc.task import Task

_SUPPORT = 0.5
_FREE_SUPPORT = 0.0
_MIN_MATCH_COST = 0.3
_MUST_LINK_WEIGHT = 1e6
# A question is not worth asking if it is expected to mend fewer wrong pairs than this.
_MIN_URGENCY = float(np.log(1e-5))
_MAX_FITTED_PAIRS = 200_000
_FIRST_FITS = 5
_MAX_EDGES_SEARCHED_TWICE = 200_000


class EntityModel:
    """After `update`, `labels` is the clustering and `match_chances` holds a probability for each known pair."""

    def __init__(self, task: Task, evidence: Evidence, rng: np.random.Generator) -> None:
        self._task, self._evidence, self._rng = task, evidence, rng
        self.noise = Noise()
        self.labels = task.constraints.groups
        self._match_cost = np.log(max(task.n, 2)) / 2 if task.candidates is None else 1.0
        self._candidates: CandidatePriors | None = None
        if task.candidates is not None:
            numbers = evidence.index.add(
                task.candidates
            )  # the session added them first, so they count from 0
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
        is_sudden = self._evidence.num_answers > 4 * self._fitted_answers
        self._fitted_answers = self._evidence.num_answers
        for _ in range(fits or (_FIRST_FITS if is_sudden else 1)):
            self._survey = self._weigh_pairs()
            self.labels = self._search() if labels is None else labels
            self._examine()
            self._refit()

    @property
    def confidence(self) -> Floats:
        """The chance that each item belongs where it is rather than alone or in another cluster."""
        return chance_of(self._leads)

    def questions(self, size: int) -> Int32s:
        """Up to `size` pairs whose answers would mend the most."""
        survey, layout, doubts = self._survey, self._layout, self._doubts
        if survey.may_ask_any:
            spans = np.concatenate((doubts.spans[: doubts.count[0]], np.empty((size, 4), np.int32)))
            doubts = doubts._replace(spans=spans, urgency=np.resize(doubts.urgency, len(spans)))
            ties = np.minimum.reduceat(self._tie_breaks[layout.items], layout.starts[:-1])
            largest_first = np.argsort(ties - np.diff(layout.starts)).astype(np.int32)
            doubting.doubt_strangers(survey, layout, largest_first, size, doubts)
        yes, no = self.noise.answer_weights(self.noise.true_yes, self.noise.false_yes)
        return choose_questions(
            survey, layout, doubts, self._evidence.index, size, float(yes - no) / 2, self._rng
        )

    def _weigh_pairs(self) -> Survey:
        task, evidence = self._task, self._evidence
        weights = self.noise.pair_weights(evidence)
        # Only a pair that was never asked has the worth 1, even if repeats are independent.
        worth = worth_of_asking(evidence, max(self.noise.correlation, 0.01), task.max_repeats).astype(
            np.float32
        )
        priors = np.zeros(len(weights), np.float32)
        if self._candidates is not None:
            log_odds = self._candidates.log_odds()
            priors[: len(log_odds)], worth[len(log_odds) :] = log_odds, 0
            # A score sways a pair's votes, but joins nothing that the judge said was different.
            weights += np.minimum(priors, np.where(weights > 0, np.inf, -weights)) * (
                evidence.tallies.counts > 0
            )
        weights[self._must_link], weights[self._cannot_link] = _MUST_LINK_WEIGHT, -np.inf
        worth[self._must_link] = worth[self._cannot_link] = 0
        sizes = np.arange(task.n + 1)
        joins = np.maximum(sizes - 1, 0)
        support = _SUPPORT if task.candidates is not None else _FREE_SUPPORT
        size_cost = self._match_cost * joins + support * (sizes * np.log(joins + 1) - np.log(4) * joins)
        yes, _ = self.noise.answer_weights(self.noise.true_yes, self.noise.false_yes)
        level = item_level(evidence.adjacency, weights, task.constraints.sources)
        edges, may_ask_any = evidence.adjacency.edges, task.candidates is None
        return Survey(
            level, edges, worth, priors, size_cost, float(self._match_cost), float(yes), may_ask_any
        )

    def _search(self) -> Int32s:
        level, size_cost, groups = self._survey.level, self._survey.size_cost, self._task.constraints.groups
        if len(self._must_link):
            level = contract(level, groups, int(groups.max()) + 1)
        # Cheaper joins first: several answers may justify a cluster that none of them would start alone.
        labels = cycle(level, singletons(level), self._rng, size_cost / 2, 0, by_strongest_edge(level))
        labels = cycle(level, labels, self._rng, size_cost, split_levels=2)
        if len(level.weights) > _MAX_EDGES_SEARCHED_TWICE:
            return labels[groups]
        # A fresh search can undo what constraints locked in, but may fall short of the last clustering.
        last = np.empty_like(labels)
        last[groups] = self.labels
        return max(
            (cycle(level, last, self._rng, size_cost, split_levels=2), labels),
            key=lambda found: weight_inside(level, found) - size_cost[np.bincount(found[groups])].sum(),
        )[groups]

    def _examine(self) -> None:
        survey, labels = self._survey, self.labels.copy()
        count = renumber(labels)
        starts, items = members_by_group(labels, count)
        places = np.empty_like(items)
        places[items] = np.arange(len(items))
        sources = np.zeros((count, survey.level.sources.shape[1]), np.uint64)
        np.bitwise_or.at(sources, labels, survey.level.sources)
        self._layout = layout = Layout(labels, starts, items, places, sources)
        most = 3 * len(labels) + len(survey.worth)
        self._doubts = Doubts(
            np.empty((most, 4), np.int32), np.empty(most, np.float32), np.zeros(1, np.int32), _MIN_URGENCY
        )
        doubting.doubt_cuts(survey, layout, self._doubts)
        holds, self._leads = doubting.doubt_items(survey, layout, self._doubts)
        pair_odds, self._tried_merges, self._expected_merges = doubting.doubt_links(
            survey, layout, holds, self._leads, self._doubts
        )
        self.match_chances = chance_of(pair_odds)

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
        # Each join is one trial that succeeded, however many pairs inside the cluster confirmed it.
        clusters = len(self._layout.starts) - 1
        links, expected_joins = self._tried_merges, self._expected_merges
        if self._candidates is None:
            apart = stride * np.count_nonzero(np.not_equal(*labels[evidence.pairs[sample].T]))
            links = min(clusters * (clusters - 1) / 2, apart)
        matches = max(len(labels) - clusters - len(self._must_link), 0) + expected_joins + 1
        self._match_cost = max(np.log((links - expected_joins + 1) / matches), _MIN_MATCH_COST)
