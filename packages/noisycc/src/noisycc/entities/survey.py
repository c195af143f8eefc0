"""A clustering laid out for inspection, and the evidence that links some of its items to each cluster."""

from typing import NamedTuple

import numpy as np

from combicore.arrays import Float32s, Floats, Int32s
from combicore.jit import kernel
from noisycc.solver.level import NO_ALLOCATION, Level, SourceBits
from noisycc.solver.moves import join_cost


class Layout(NamedTuple):
    """Cluster `c` is `items[starts[c]:starts[c + 1]]` with `sources[c]`, and `items[places[i]] == i`.

    `across` is the cluster at the far end of each slot of the graph.
    """

    labels: Int32s
    across: Int32s
    starts: Int32s
    items: Int32s
    places: Int32s
    sources: SourceBits


class Survey(NamedTuple):
    """The graph of the known pairs, with what the model believes of each.

    `edges`, `worth` and `priors` have an entry for each slot of the level. A pair of worth 1
    has not been asked. `match_cost` is the prior log-odds against a match, and the least cost of a join.
    """

    level: Level
    edges: Int32s
    worth: Float32s
    priors: Float32s
    size_cost: Floats
    match_cost: float
    yes_weight: float
    no_weight: float
    may_ask_any: bool


class Links(NamedTuple):
    """Totals over the known pairs from some items to each cluster. `near` lists the clusters touched."""

    weight: Floats
    known: Int32s
    unasked: Int32s
    top_worth: Float32s
    top_prior: Float32s
    near: Int32s


def new_links(count: int) -> Links:
    return Links(
        np.zeros(count),
        np.zeros(count, np.int32),
        np.zeros(count, np.int32),
        np.zeros(count, np.float32),
        np.zeros(count, np.float32),
        np.zeros(count + 1, np.int32),
    )


@kernel(**NO_ALLOCATION)
def gather(survey: Survey, layout: Layout, start: int, end: int, links: Links, num_near: int) -> int:
    """Clear the `num_near` links of the last call, total those of a span, and return their number."""
    weight, known, unasked, top_worth, top_prior, near = links
    offsets, weights = survey.level.offsets, survey.level.weights
    for index in range(num_near):
        cluster = near[index]
        weight[cluster] = known[cluster] = unasked[cluster] = top_worth[cluster] = 0
    num_near = 0
    for place in range(start, end):
        item = layout.items[place]
        for slot in range(offsets[item], offsets[item + 1]):
            cluster, worth = layout.across[slot], survey.worth[slot]
            near[num_near] = cluster
            num_near += known[cluster] == 0
            known[cluster] += 1
            weight[cluster] += weights[slot]
            top_worth[cluster] = max(top_worth[cluster], worth)
            if worth == 1:
                prior = survey.priors[slot]
                top_prior[cluster] = max(top_prior[cluster], prior) if unasked[cluster] else prior
                unasked[cluster] += 1
    return num_near


@kernel(inline="always")
def size_of(layout: Layout, cluster: int) -> int:
    return layout.starts[cluster + 1] - layout.starts[cluster]


@kernel(inline="always")
def unasked_pairs(survey: Survey, links: Links, cluster: int, num_pairs: int) -> int:
    return links.unasked[cluster] + survey.may_ask_any * (num_pairs - links.known[cluster])


@kernel(inline="always")
def log_odds_of_join(survey: Survey, links: Links, cluster: int, size: int, other_size: int) -> float:
    """The log-odds that the gathered items are one entity with `other_size` items of a cluster.

    Support that a join lacks is not held against it as far as unasked pairs could still provide it.
    """
    unasked = unasked_pairs(survey, links, cluster, size * other_size)
    support = join_cost(survey.size_cost, size, other_size) - survey.match_cost
    log_odds = links.weight[cluster] - survey.match_cost - max(0.0, support - unasked * survey.yes_weight)
    return log_odds + (
        links.top_prior[cluster] if links.unasked[cluster] == links.known[cluster] > 0 else 0.0
    )


@kernel(inline="always")
def best_worth(survey: Survey, links: Links, cluster: int, num_pairs: int) -> float:
    return 1.0 if survey.may_ask_any and links.known[cluster] < num_pairs else links.top_worth[cluster]


@kernel(inline="always")
def span_of(layout: Layout, cluster: int) -> tuple[int, int]:
    return int(layout.starts[cluster]), int(layout.starts[cluster + 1])
