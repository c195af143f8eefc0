"""How fast the paper's methods sample, and how long the commands take from start to end."""

from pathlib import Path

import numpy as np
from instances import paper_instances, planted_truth, true_pairs, with_decoys

import noisycc
from benchkit import Row, time_call, time_command

EXAMPLES = Path(__file__).parent.parent / "examples"


def sampling(case, similarities, **options):
    oracle = noisycc.SimulatedOracle(similarities)
    run = time_call(lambda: noisycc.cluster(oracle.n, oracle, **options).queries, repeats=9)
    rate, note = run.result / run.seconds / 1e6, f"{run.result:,} queries"
    return Row(case, "million pulls/s", rate, "target", 30, True, peak_mb=run.peak_mb, note=note)


def rows(setting):
    for name, instance in paper_instances(setting).items():
        n = int(instance["n"])
        for gap in ("010", "050"):
            yield sampling(
                f"KC-FC, {name}, gap 0.{gap[1:]}", instance[f"fc_{gap}"], epsilon=n**0.5, method="kc-fc"
            )
        yield sampling(f"KC-FB, {name}, n³", instance["fb"], budget=n**3, method="kc-fb")

    rng, size, large = (
        np.random.default_rng(0),
        100_000 if setting.quick else 1_000_000,
        setting.output / "pairs.csv",
    )
    truth = planted_truth(size // 5, 2, 10, rng)
    pairs = with_decoys(true_pairs(truth), len(truth), size, rng)
    np.savetxt(
        large, np.column_stack((pairs, np.equal(*truth[pairs.T]) ^ (rng.random(len(pairs)) < 0.1))), "%d", ","
    )
    for case, arguments, target in (
        ("--help", ["--help"], "0.3 s"),
        ("cluster, 11 rows", ["cluster", EXAMPLES / "votes.csv"], "1.5 s"),
        (f"cluster, {size:,} rows", ["cluster", large, "--json"], ""),
        ("dedupe --dry-run, 12 records", ["dedupe", EXAMPLES / "shops.csv", "--dry-run"], "1.5 s"),
    ):
        run = time_command(["noisycc", *arguments])
        yield Row(f"noisycc {case}", "s", run.seconds, target=target, peak_mb=run.peak_mb)
