"""Where a clustering may be wrong, and how much each error would matter.

A doubt is whether two sets of items are one entity: an item and its cluster, an item and the cluster it
nearly joined, the two sides of a cluster's weakest cut, or two clusters. Items are laid out cluster by
cluster, so each set is a span of that layout. A doubt's urgency is the log of the number of pairs that it
is expected to get wrong, times the worth of the best question that is left to ask about it.
"""

from math import lgamma
from typing import NamedTuple

import numpy as np

from combicore.arrays import Float32s, Floats, Int32s
from combicore.jit import kernel
from noisycc.entities.survey import (
    Layout,
    Links,
    Survey,
    best_worth,
    gather,
    log_odds_of_join,
    size_of,
    span_of,
    unasked_pairs,
)
from noisycc.solver.level import NO_ALLOCATION
from noisycc.solver.moves import join_cost, share_source

# The search for a weak cut is quadratic. Larger clusters are covered by the support that a merge needs.
_MAX_CUT_SIZE = 3000
_MAX_EXPONENT = 500.0
# Counting pairs alone would keep retrying large clusters, and never find those that have no two members yet.
_SIZE_DISCOUNT = 0.6


class Odds(NamedTuple):
    """Log-odds: of each item's cluster against being alone, of that against all other places together, and
    of each known pair being a match."""

    holds: Floats
    leads: Floats
    pairs: Floats


class Doubts(NamedTuple):
    """Rows of (start, end, other start, other end) with their urgency. The first `filled[0]` are in use."""

    spans: Int32s
    urgency: Float32s
    filled: Int32s
    min_urgency: float


@kernel(inline="always")
def _split_bias(size: int, other_size: int, unasked: int) -> float:
    """How much less a "no" between two groups proves, given that search chose them from so many splits.

    It is the log of the number of such splits, as far as unasked pairs are left to settle the matter.
    """
    return min(lgamma(size + other_size - 1) - lgamma(size) - lgamma(other_size), unasked / 2)


@kernel(inline="always")
def raise_doubt(
    doubts: Doubts, span: tuple[int, int], other: tuple[int, int], lead: float, stake: float
) -> None:
    """Record a doubt whose present answer leads by the log-odds `lead`. `stake` is pairs times worth."""
    if stake > 0 and doubts.filled[0] < len(doubts.urgency):
        larger = max(span[1] - span[0], other[1] - other[0])
        urgency = np.log(stake) - _SIZE_DISCOUNT * np.log(larger) - np.log1p(np.exp(max(lead, 0.0)))
        if urgency > doubts.min_urgency:
            row = doubts.filled[0]
            doubts.spans[row, 0], doubts.spans[row, 1] = span
            doubts.spans[row, 2], doubts.spans[row, 3] = other
            doubts.urgency[row] = urgency
            doubts.filled[0] += 1


@kernel(**NO_ALLOCATION)
def doubt_cuts(survey: Survey, layout: Layout, pull: Floats, doubts: Doubts) -> None:
    """Reorder each cluster by maximum adjacency, which keeps a well-joined part together, and doubt its
    weakest prefix. Two groups that one wrong answer joined look sound item by item, but not here.

    `pull` is a zero for each item, to work in.
    """
    level, items, places = survey.level, layout.items, layout.places
    for cluster in range(len(layout.starts) - 1):
        start, end = span_of(layout, cluster)
        if not 4 <= end - start <= _MAX_CUT_SIZE:
            continue
        cut, crossing, open_pairs = 0.0, 0, 0
        weakest, weakest_lead, weakest_is_open = start, np.inf, False
        for place in range(start, end - 2):
            best = place
            for other in range(place + 1, end):
                best = other if pull[items[other]] > pull[items[best]] else best
            item = items[best]
            items[best], places[items[place]] = items[place], best
            items[place], places[item] = item, place
            for slot in range(level.offsets[item], level.offsets[item + 1]):
                other = level.neighbours[slot]
                if layout.across[slot] == cluster:
                    sign = 1 if places[other] > place else -1
                    pull[other] += level.weights[slot]
                    cut += sign * level.weights[slot]
                    crossing += sign
                    open_pairs += sign * (survey.worth[slot] > 0)
            before, after = place + 1 - start, end - place - 1
            lead = cut - join_cost(survey.size_cost, before, after)
            if before > 1 and lead < weakest_lead:
                weakest, weakest_lead = place + 1, lead
                weakest_is_open = open_pairs > 0 or (survey.may_ask_any and crossing < before * after)
        stake = float(weakest - start) * (end - weakest) * weakest_is_open
        raise_doubt(doubts, (start, weakest), (weakest, end), weakest_lead, stake)


@kernel(**NO_ALLOCATION)
def doubt_items(survey: Survey, layout: Layout, links: Links, odds: Odds, doubts: Doubts) -> None:
    """Doubt the place of each item that is not alone, and fill its `odds.holds` and `odds.leads`."""
    holds, leads, num_near = odds.holds, odds.leads, 0
    for place, item in enumerate(layout.items):
        home = layout.labels[item]
        mates = size_of(layout, home) - 1
        if not mates:
            continue
        num_near = gather(survey, layout, place, place + 1, links, num_near)
        holds[item] = links.weight[home] - survey.match_cost
        rival, rival_odds, elsewhere = home, -np.inf, 1.0
        for index in range(num_near):
            cluster = links.near[index]
            if cluster != home and not share_source(survey.level.sources, item, layout.sources, cluster):
                joining = log_odds_of_join(survey, links, cluster, 1, size_of(layout, cluster))
                elsewhere += np.exp(min(joining, _MAX_EXPONENT))
                if joining > rival_odds:
                    rival, rival_odds = cluster, joining
        leads[item] = holds[item] - np.log(elsewhere)
        here = (place, place + 1)
        if mates > 1 or place == layout.starts[home] or rival_odds > 0:  # a cluster of two has one doubt
            stake = mates * best_worth(survey, links, home, mates)
            raise_doubt(doubts, here, span_of(layout, home), holds[item] - max(rival_odds, 0.0), stake)
        if rival != home:
            stake = size_of(layout, rival) * best_worth(survey, links, rival, size_of(layout, rival))
            raise_doubt(doubts, here, span_of(layout, rival), holds[item] - rival_odds, stake)


@kernel(**NO_ALLOCATION)
def doubt_links(
    survey: Survey, layout: Layout, links: Links, odds: Odds, doubts: Doubts
) -> tuple[int, float]:
    """Doubt each two clusters that a known pair links, and fill the rest of `odds`.

    Returns how many merges have been asked about, and how many of those are expected to be right after all.
    """
    tried, expected_merges = 0, 0.0
    num_near = 0
    for home in range(len(layout.starts) - 1):
        start, end = span_of(layout, home)
        num_near = gather(survey, layout, start, end, links, num_near)
        elsewhere = survey.may_ask_any * (len(layout.starts) - 2 - num_near) * np.exp(-survey.match_cost)
        for index in range(num_near):
            cluster = links.near[index]
            if cluster <= home and end - start > 1:
                continue
            size = size_of(layout, cluster)
            links.weight[cluster] = log_odds_of_join(survey, links, cluster, end - start, size)
            if share_source(layout.sources, home, layout.sources, cluster):
                continue
            elsewhere += np.exp(min(links.weight[cluster], _MAX_EXPONENT))
            if cluster > home:
                num_pairs = (end - start) * size
                bias = _split_bias(end - start, size, unasked_pairs(survey, links, cluster, num_pairs))
                stake = num_pairs * best_worth(survey, links, cluster, num_pairs)
                raise_doubt(
                    doubts, (start, end), span_of(layout, cluster), -links.weight[cluster] - bias, stake
                )
                if links.unasked[cluster] < links.known[cluster]:
                    tried += 1
                    expected_merges += 1 / (1 + np.exp(max(-links.weight[cluster], 0.0)))
        if end - start == 1:
            odds.leads[layout.items[start]] = -np.log(elsewhere + np.exp(-_MAX_EXPONENT))
        for item in layout.items[start:end]:
            _weigh_edges(survey, layout, links, odds, item, doubts)
    return tried, expected_merges


@kernel(inline="always")
def _weigh_edges(survey: Survey, layout: Layout, links: Links, odds: Odds, item: int, doubts: Doubts) -> None:
    """Fill `odds.pairs` for an item's edges, where `links.weight` has the log-odds of merging its cluster."""
    level, places, home = survey.level, layout.places, layout.labels[item]
    holds, leads, pair_odds = odds
    for slot in range(level.offsets[item], level.offsets[item + 1]):
        other, cluster, pair = level.neighbours[slot], layout.across[slot], survey.edges[slot]
        if cluster == home:
            pair_odds[pair] = min(leads[item], leads[other])
        elif cluster < home:
            continue
        elif not share_source(layout.sources, home, layout.sources, cluster):
            pair_odds[pair] = min(links.weight[cluster], 0.0)
        elif share_source(level.sources, item, level.sources, other):
            pair_odds[pair] = -np.inf
        else:  # the clusters cannot merge, but these two could leave them for each other
            weight = survey.priors[slot] if survey.worth[slot] == 1 else level.weights[slot]
            pair_odds[pair] = weight - survey.match_cost - holds[item] - holds[other]
            here, there = (places[item], places[item] + 1), (places[other], places[other] + 1)
            raise_doubt(doubts, here, there, -pair_odds[pair], 2 * survey.worth[slot])


@kernel(**NO_ALLOCATION)
def doubt_strangers(
    survey: Survey, layout: Layout, links: Links, order: Int32s, wanted: int, doubts: Doubts
) -> None:
    """Doubt up to `wanted` pairs of clusters that no known pair links.

    Each cluster in `order` meets all later ones before the next begins, as a pivot would: the matches that
    one cluster finds also match each other.
    """
    num_near = 0
    for rank, home in enumerate(order):
        start, end = span_of(layout, home)
        num_near = gather(survey, layout, start, end, links, num_near)
        for cluster in order[rank + 1 :]:
            if not links.known[cluster] and not share_source(layout.sources, home, layout.sources, cluster):
                stake = float(end - start) * size_of(layout, cluster)
                raise_doubt(doubts, (start, end), span_of(layout, cluster), survey.match_cost, stake)
                wanted -= 1
                if wanted <= 0:
                    return
