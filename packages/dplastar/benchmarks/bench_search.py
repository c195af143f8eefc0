"""The search for the best proof of an addition, against DeepProbLog's.

Both get the same program, queries and heuristic, and read the network's outputs from a table.
"""

import gc
import math
import statistics
import time
from functools import partial
from typing import NamedTuple

import torch
from digit_networks import digit_sets, has_prolog, outputs_by_accuracy

from benchkit import Row, time_call
from dplastar import Limits, Model, Program
from dplastar.tasks.addition import addition_query, sums_of
from dplastar.tasks.runs import program_text

PROGRAMS = {name: program_text(name) for name in ("naive", "carry")}
SECONDS_PER_QUERY, WARM_UP = 1, 3


class Case(NamedTuple):
    program: str
    digits: int
    accuracy: float
    heuristic: str = "geometric-mean"


CASES = (
    Case("naive", 1, 0.97),
    Case("naive", 4, 0.97),
    Case("naive", 15, 0.97),
    Case("naive", 15, 0.97, "uniform-cost"),
    Case("naive", 4, 0.83, "uniform-cost"),
    Case("naive", 3, 0.58),
    Case("naive", 2, 0.0),
    Case("carry", 15, 0.97),
)


def queries_for(case, labels, count):
    return [
        addition_query(case.digits, total)
        for total in sums_of(labels[: count * 2 * case.digits], case.digits)
    ]


def timed_each(search, queries):
    """Each query's time and the probability of its proof, which is None if it ran out of time."""
    gc.freeze()  # or the first collection copies the parent's whole heap into this process
    results = []
    for example, query in enumerate(queries):
        start = time.perf_counter()
        finish = search(example, query)
        seconds = time.perf_counter() - start
        results.append((seconds, finish() if seconds < SECONDS_PER_QUERY else None))
    return results[WARM_UP:]


def run_ours(case, outputs, queries):
    """As `Model` searches, once its network has run on the batch."""
    program = Program(PROGRAMS[case.program], limits=Limits(search_steps=10**7))
    model = Model(program, {"digit_net": torch.nn.Identity()}, top_k=1, heuristic=case.heuristic)
    images = outputs[: len(queries) * 2 * case.digits].reshape(len(queries), -1, 10)
    reading = ", ".join(f"digit(tensor(images({place})), _)" for place in range(2 * case.digits))
    model([reading] * len(queries), images=images)
    prover = model._prover

    def search(example, query):
        prover._turn_to(example)
        proofs = prover._search(query)
        prover._circuit(proofs, proofs.proofs)
        return lambda: math.exp(-proofs.proofs[0].cost) if proofs.proofs else None

    return timed_each(search, queries)


class Rows:
    def __init__(self, outputs):
        self.outputs, self.first = outputs, 0

    def __getitem__(self, key):
        return self.outputs[self.first + int(key[0])]


def run_peer(case, outputs, queries):
    from deepproblog.engines import ApproximateEngine
    from deepproblog.model import Model
    from deepproblog.network import Network
    from deepproblog.query import Query
    from problog.logic import Term as PeerTerm

    model = Model(PROGRAMS[case.program], [Network(torch.nn.Identity(), "digit_net")], load=False)
    heuristic = (
        ApproximateEngine.ucs if case.heuristic == "uniform-cost" else ApproximateEngine.geometric_mean
    )
    engine = ApproximateEngine(model, 1, heuristic, timeout=SECONDS_PER_QUERY, ignore_timeout=True)
    model.set_engine(engine)
    images = Rows(outputs)
    model.add_tensor_source("images", images)

    def search(example, query):
        images.first = example * 2 * case.digits
        formula = engine.ground(query, label="query")
        return lambda: proof_probability(formula)

    def proof_probability(formula):
        weights = [
            weight
            for weight in formula.get_weights().values()
            if isinstance(weight, PeerTerm) and weight.args
        ]
        chosen = [images[w.args[1].args[0].args[0].args][int(w.args[2])].item() for w in weights]
        return math.prod(chosen) if chosen else None

    return timed_each(search, [Query(PeerTerm.from_string(str(query))) for query in queries])


def compare(name, case, ours, theirs):
    both = [(mine, other) for mine, other in zip(ours, theirs, strict=True) if mine[1] and other[1]]
    if not both:
        return Row(
            name,
            "ms",
            1000 * statistics.mean(seconds for seconds, _ in ours),
            note="no query that both finish",
        )
    same = sum(math.isclose(mine[1], other[1], rel_tol=1e-6) for mine, other in both)
    if case.heuristic == "uniform-cost" and same < len(both):
        raise AssertionError(f"{name}: the best proofs differ from DeepProbLog's")
    times = [[1000 * run[side][0] for run in both] for side in (0, 1)]
    late = [sum(not probability for _, probability in side) for side in (ours, theirs)]
    note = (
        f"medians {statistics.median(times[0]):.3g} and {statistics.median(times[1]):.3g}; "
        f"same proof on {same} of {len(both)}; out of time: ours {late[0]}, peer {late[1]}"
    )
    return Row(
        name,
        "ms",
        statistics.mean(times[0]),
        "DeepProbLog",
        statistics.mean(times[1]),
        target="50x",
        note=note,
    )


def rows(setting):
    has_peer = has_prolog()
    outputs = outputs_by_accuracy(setting, tuple(sorted({case.accuracy for case in CASES})))
    labels = digit_sets(setting)[1].labels
    for case in CASES:
        accuracy, table = outputs[case.accuracy]
        queries = queries_for(case, labels, WARM_UP + (4 if setting.quick else 30))
        name = f"{case.program} N={case.digits}, network {accuracy:.0%}, {case.heuristic}"
        run_ours(case, table, queries[:1])  # compiles, if need be, before the fork
        ours = time_call(partial(run_ours, case, table, queries), repeats=1, warm_up=False).result
        if has_peer:
            theirs = time_call(partial(run_peer, case, table, queries), repeats=1, warm_up=False).result
            yield compare(name, case, ours, theirs)
        else:
            mean = statistics.mean(1000 * seconds for seconds, probability in ours if probability)
            yield Row(name, "ms", mean, target="50x", note="no SWI-Prolog, so no peer")
