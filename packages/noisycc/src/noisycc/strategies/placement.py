"""Spend a budget on the most urgent doubts of the entity model. Works on sparse evidence of any size."""

from combicore.arrays import Int32s
from combicore.graph import Graph
from noisycc.entities.model import EntityModel
from noisycc.repeats import discount, without_waste
from noisycc.solver.known_weights import solve_graph
from noisycc.strategies.inquiry import Batches, Inquiry

# Each round passes over all known pairs, so large jobs take fewer and larger ones.
_PAIRS_FOR_ALL_ROUNDS, _MIN_ROUNDS = 50_000, 8
_MIN_CORRELATION = 0.1


def place(inquiry: Inquiry, budget: int, rounds: int) -> Batches:
    task, evidence = inquiry.task, inquiry.evidence
    most_pairs = min(budget // 2, task.num_pairs) if task.candidates is None else len(task.candidates)
    rounds = min(
        rounds, max(round(rounds * (_PAIRS_FOR_ALL_ROUNDS / max(most_pairs, 1)) ** 0.5), _MIN_ROUNDS)
    )
    model = EntityModel(task, evidence, inquiry.rng("entities"))
    model.update()
    inquiry.labels = model.labels
    for size in inquiry.batch_sizes(budget, rounds, first=task.n):
        batch = without_waste(evidence, evidence.index.add(model.questions(size)), task.max_repeats)
        if not len(batch):
            break
        yield batch
        model.update()
        inquiry.labels = model.labels
    if task.objective == "cost":
        inquiry.labels = _cheapest(inquiry, model)


def _cheapest(inquiry: Inquiry, model: EntityModel) -> Int32s:
    """The clustering of least cost for the estimated similarities.

    A pair's estimate lies between its own answers and the mean answer on pairs that are as likely to match.
    """
    task, evidence, noise, labels = inquiry.task, inquiry.evidence, model.noise, model.labels
    if task.candidates is None and len(evidence.index) < task.num_pairs:
        return labels  # the pairs never looked at all count against merging, as the entity model assumed
    counts, totals = evidence.tallies.counts, evidence.tallies.totals
    expected = noise.false_yes + (noise.true_yes - noise.false_yes) * model.match_chances
    correlation = max(noise.correlation, _MIN_CORRELATION)
    similarities = expected + (totals - counts * expected) * correlation * discount(counts, correlation)
    graph = Graph(task.n, evidence.pairs, 2 * similarities - 1)
    return solve_graph(graph, task.constraints, inquiry.rng("cheapest")).labels
