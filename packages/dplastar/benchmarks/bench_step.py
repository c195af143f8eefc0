"""A whole training step on the best proof of each of 32 sums, beside DeepProbLog's."""

import copy
import statistics
import time
from functools import partial

import torch
from digit_networks import digit_sets, has_prolog, networks_by_accuracy, sum_batch

from benchkit import Row, time_call
from dplastar import Model
from dplastar.tasks.runs import program_text

BATCH, ACCURACY, PEER_SECONDS = 32, 0.97, 1
RATE = 1e-5
"""Small, so that both systems search with the same network throughout."""


def timed(step, batches):
    """The mean time of a step after the first, and how many of those steps' queries had no proof."""
    seconds, unproved = [], []
    for batch in batches:
        start = time.perf_counter()
        unproved.append(step(*batch))
        seconds.append(time.perf_counter() - start)
    return statistics.mean(seconds[1:]), sum(unproved[1:])


def run_ours(program, network, batches):
    model = Model(program_text(program), {"digit_net": copy.deepcopy(network)}, top_k=1)
    optimiser = torch.optim.Adam(model.parameters(), RATE, fused=True)

    def step(queries, images):
        optimiser.zero_grad()
        before = model.unproved
        (-model(queries, images=images).mean()).backward()
        optimiser.step()
        return model.unproved - before

    return timed(step, batches)


class Images:
    def __getitem__(self, key):
        return self.batch[int(key[0]), int(key[1])]


class EitherShape(torch.nn.Module):
    """The peer passes one image during its search, and batches afterwards."""

    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, images):
        return self.network(images[None])[0] if images.ndim == 3 else self.network(images)


def run_peer(program, network, heuristic, batches):
    from deepproblog.engines import ApproximateEngine
    from deepproblog.model import Model
    from deepproblog.network import Network
    from deepproblog.query import Query
    from problog.logic import Term

    module, source = EitherShape(network), Images()
    optimiser = torch.optim.Adam(module.parameters(), RATE, fused=True)
    model = Model(program_text(program), [Network(module, "digit_net", optimiser, batching=True)], load=False)
    ranking = getattr(ApproximateEngine, heuristic)
    model.set_engine(ApproximateEngine(model, 1, ranking, timeout=PEER_SECONDS, ignore_timeout=True))
    model.add_tensor_source("images", source)
    model.train()

    def step(queries, images):
        source.batch = images
        optimiser.zero_grad()
        values = [value for result in model.solve(queries) for value in result.result.values()]
        proved = [value for value in values if torch.is_tensor(value)]
        (-torch.stack(proved).log().sum() / BATCH).backward()
        optimiser.step()
        return len(queries) - len(proved)

    def translated(queries):
        texts = [str(query).replace("images(", f"images({row},") for row, query in enumerate(queries)]
        return [Query(Term.from_string(text)) for text in texts]

    return timed(step, [(translated(queries), images) for queries, images in batches])


def rows(setting):
    train, has_peer = digit_sets(setting)[1], has_prolog()
    network = networks_by_accuracy(setting, (ACCURACY,))[ACCURACY][1]
    once = partial(time_call, repeats=1, warm_up=False)
    cases = [("naive", 1, 20), ("naive", 4, 8), ("naive", 15, 3), ("carry", 15, 3)]
    for program, digits, steps in cases[:2] if setting.quick else cases:
        count = min(1 + (2 if setting.quick else steps), len(train.labels) // (2 * digits * BATCH))
        if count < 2:
            continue
        batches = [sum_batch(train, digits, BATCH * number, BATCH) for number in range(count)]
        run_ours(program, network, batches[:2])  # compiles, if need be, before the fork
        (ours, missed), name, theirs = once(partial(run_ours, program, network, batches)).result, "", None
        note = f"{BATCH * (count - 1)} queries; with no proof: ours {missed}"
        if has_peer:
            runs = {
                h: once(partial(run_peer, program, network, h, batches)).result
                for h in ("ucs", "geometric_mean")
            }
            best = min(runs, key=runs.get)
            name, theirs, note = (
                f"DeepProbLog ({best})",
                1000 * runs[best][0],
                f"{note}, peer {runs[best][1]}",
            )
        yield Row(f"{program} N={digits}", "ms a step", 1000 * ours, name, theirs, target="20x", note=note)
