"""The inputs of noisycc's benchmark: public data where it is at hand, and generated look-alikes."""

import numpy as np

import noisycc

PAPER_ORIGIN = "github.com/atsushi-miyauchi/CC-Bandits"
GAPS = [f"fc_{gap:03}" for gap in range(10, 55, 5)]


def seeds(setting, full=20):
    return range(2 if setting.quick else full)


def paper_instances(setting):
    """Maps a name to its similarities: `fb` for a fixed budget, and one for each gap."""
    folder = setting.data("noisycc/paper", PAPER_ORIGIN)
    if folder is not None:
        names = ["lemis"] if setting.quick else ["lemis", "football", "adjnoun"]
        return {name: dict(np.load(folder / f"{name}.npz")) for name in names}
    rng, n = np.random.default_rng(0), 80
    points = rng.normal(size=(8, 16))[rng.integers(8, size=n)] + 0.8 * rng.normal(size=(n, 16))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    cosines = (points @ points.T)[np.triu_indices(n, 1)]
    instance = {"n": n, "fb": (cosines - cosines.min()) / np.ptp(cosines)}
    for key in GAPS:
        error = rng.uniform(0, 0.5 - int(key[3:]) / 100, len(cosines))
        instance[key] = np.where(instance["fb"] > 0.7, 1 - error, error)
    return {"generated": instance}


def planted_truth(n, smallest, largest, rng):
    return rng.permutation(np.repeat(np.arange(n), rng.integers(smallest, largest + 1, n))[:n])


def flipping_oracle(truth, noise, rng):
    return lambda pairs: (truth[pairs[:, 0]] == truth[pairs[:, 1]]) ^ (rng.random(len(pairs)) < noise)


def true_pairs(truth):
    order, found = np.argsort(truth), []
    for distance in range(1, np.bincount(truth).max()):
        same = truth[order[distance:]] == truth[order[:-distance]]
        found.append(np.column_stack((order[distance:][same], order[:-distance][same])).astype(np.int32))
    return np.concatenate(found)


def with_decoys(pairs, n, total, rng):
    """`pairs` and random others, shuffled, about `total` in all."""
    decoys = rng.integers(n, size=(total - len(pairs), 2), dtype=np.int32)
    pairs = np.concatenate((pairs, decoys[decoys[:, 0] != decoys[:, 1]]))
    return pairs[rng.permutation(len(pairs))]


def mean_run(similarities, seeds, **options):
    """The mean cost and queries, and the most rounds."""
    runs = []
    for seed in seeds:
        oracle = noisycc.SimulatedOracle(similarities, seed)
        result = noisycc.cluster(oracle.n, oracle, seed=seed, **options)
        runs.append((noisycc.clustering_cost(result.labels, similarities), result.queries, result.rounds))
    costs, queries, rounds = np.transpose(runs)
    return costs.mean(), queries.mean(), int(rounds.max())


def leiden(n, pairs, weights):
    """A function that runs igraph's Leiden. Building its graph is not part of it."""
    import igraph

    graph, weights = igraph.Graph(n, np.asarray(pairs).tolist()), weights.tolist()
    return lambda: np.array(graph.community_leiden("CPM", weights=weights, resolution=0).membership)
