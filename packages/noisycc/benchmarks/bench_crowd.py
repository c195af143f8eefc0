"""Real crowd votes with the objective "entities", beside uniform sampling solved by Leiden."""

import random

import numpy as np
from instances import leiden, planted_truth, seeds

import noisycc
from benchkit import Row

ORIGIN = "github.com/sanjayss34/corr-clust-query-esa2019 and github.com/zhydhkcws/crowd_truth_infer"
PRODUCT_VOTES, FIRST_SHOP_RECORDS = 12_472, 1081


def rows(setting):
    folder = setting.data("noisycc/crowd", ORIGIN)
    if folder is None:
        rng = np.random.default_rng(0)
        gold, pairs = planted_truth(200, 5, 30, rng), np.column_stack(np.triu_indices(200, 1))
        votes = np.equal(*gold[pairs.T])[:, None] ^ (rng.random((len(pairs), 5)) < 0.1)
        yield photographs(setting, "generated", {"gold": gold, "pairs": pairs, "votes": votes}, 0.2, "")
        return
    yield photographs(setting, "landmarks", np.load(folder / "landmarks.npz"), 0.2, "0.98")
    yield photographs(setting, "gym", np.load(folder / "gym.npz"), 0.35, "0.93")
    yield products(setting, dict(np.load(folder / "product.npz")))


def compare(setting, case, data, make_oracle, budget, target, **options):
    gold, pairs, ours, theirs, rounds = data["gold"], data["pairs"], [], [], 0
    for seed in seeds(setting):
        result = noisycc.cluster(
            len(gold), make_oracle(seed), budget=budget, objective="entities", seed=seed, **options
        )
        ours.append(noisycc.pairwise_f1(result.labels, gold))
        rounds = max(rounds, result.rounds)
        random.seed(seed)
        asked = pairs[np.resize(np.random.default_rng(seed).permutation(len(pairs)), budget)]
        answers = make_oracle(seed)(asked)
        values = np.array(answers.values if isinstance(answers, noisycc.Answers) else answers, float)
        theirs.append(noisycc.pairwise_f1(leiden(len(gold), asked, 2 * values - 1)(), gold))
    note = f"{rounds} rounds"
    return Row(case, "F1", np.mean(ours), "uniform, then Leiden", np.mean(theirs), True, target, note=note)


def photographs(setting, name, data, share, target):
    """Votes are drawn with replacement, so a pair's similarity is its share of yes votes."""
    gold, votes = data["gold"], data["votes"]
    similarities = np.zeros((len(gold), len(gold)))
    similarities[tuple(data["pairs"].T)] = (votes > 0).sum(axis=1) / (votes >= 0).sum(axis=1)

    def make_oracle(seed):
        return noisycc.SimulatedOracle(similarities, seed)

    def f1(labels):
        return noisycc.pairwise_f1(labels, gold)

    budgets = [int(each * len(votes)) for each in (0.05, 0.1, 0.2, 0.35, 0.6)]
    curves = {
        "auto": noisycc.quality_curve(len(gold), make_oracle, f1, budgets, 3, objective="entities"),
        "kwikcluster": noisycc.quality_curve(len(gold), make_oracle, f1, budgets, 3, method="kwikcluster"),
    }
    noisycc.plot_quality(curves, f"pairwise F1 on {name}", setting.output / f"crowd-{name}.png")
    return compare(setting, f"{name}, {share}m votes", data, make_oracle, int(share * len(votes)), target)


def products(setting, data):
    """Votes are drawn without replacement, and the worker is learned with the vote."""

    def make_oracle(seed):
        ballots = np.random.default_rng(seed).permuted(
            2 * data["workers"].astype(int) + data["votes"], axis=1
        )
        unused = dict(zip(map(tuple, data["pairs"].tolist()), ballots.tolist(), strict=True))

        def oracle(pairs):
            workers, votes = np.divmod([unused[first, second].pop() for first, second in pairs.tolist()], 2)
            return noisycc.Answers(votes, workers)

        return oracle

    options = {
        "candidates": data["pairs"],
        "sources": np.arange(len(data["gold"])) < FIRST_SHOP_RECORDS,
        "max_repeats": 3,
    }
    return compare(
        setting, f"product, {PRODUCT_VOTES:,} votes", data, make_oracle, PRODUCT_VOTES, "0.72", **options
    )
