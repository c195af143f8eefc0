"""The paper's baselines: ask every pair equally often, then pivot."""

from math import ceil, comb, log

from combicore.errors import LimitError
from noisycc.result import Guarantee
from noisycc.strategies.inquiry import Batches, Inquiry
from noisycc.strategies.pivot import pivot_on_all_pairs, pivot_order
from noisycc.task import MAX_QUERIES


def uniform_fc_queries(n: int, epsilon: float, delta: float = 0.01) -> int:
    """How many queries Uniform-FC takes: ⌈18m² ln(2m/δ) / ε²⌉ for each of the m pairs."""
    pairs = comb(n, 2)
    return pairs and pairs * ceil(18 * pairs**2 * log(2 * pairs / delta) / epsilon**2)


def uniform_fc(inquiry: Inquiry, epsilon: float) -> Batches:
    task = inquiry.task
    queries = uniform_fc_queries(task.n, epsilon, task.delta)
    if queries > (limit := min(MAX_QUERIES, MAX_QUERIES if task.budget is None else task.budget)):
        raise LimitError(f"uniform-fc would take {queries:,} queries; the limit is {limit:,}")
    yield from _ask_all_and_pivot(inquiry, queries // task.num_pairs)
    inquiry.guarantee = Guarantee(epsilon, task.delta, "similarities")


def uniform_fb(inquiry: Inquiry) -> Batches:
    return _ask_all_and_pivot(inquiry, (inquiry.task.budget or 0) // inquiry.task.num_pairs)


def _ask_all_and_pivot(inquiry: Inquiry, asks: int) -> Batches:
    pairs = inquiry.all_pairs()
    yield from inquiry.top_up(pairs, asks)
    inquiry.labels = pivot_on_all_pairs(pivot_order(inquiry), inquiry.evidence.mean_answers(pairs) > 0.5)
