"""Cora's citations with a Hugging Face model as the judge, beside asking every candidate pair.

Needs the `model-judge` extra, which `make setup` installs.
"""

import runpy
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import connected_components

import noisycc
from benchkit import Row
from combicore import Graph
from combicore.tables import read_table

JUDGE = Path(__file__).parent.parent / "examples" / "model_judge.py"


def rows(setting):
    path = setting.data("noisycc/records/cora.csv.gz", "github.com/AI-team-UoA/pyJedAI")
    if path is None or setting.quick or not find_spec("transformers"):
        print("Skipped: this needs the data, `make setup` and a full run.", file=sys.stderr)
        return
    gold, job = read_table(path).texts("gold"), noisycc.Deduplication(path, ignore=["gold"])
    judge, pairs = runpy.run_path(str(JUDGE))["judge"], job.candidates.pairs

    def oracle(asked):
        return np.array([judge(job.records[first], job.records[second]) for first, second in asked.tolist()])

    linked = Graph(len(gold), pairs[oracle(pairs) > 0.5]).to_scipy()
    theirs = noisycc.pairwise_f1(connected_components(linked)[1], gold)
    peer = f"all {len(pairs):,} candidates, connected components"
    for queries_per_record in (2, 5, 10):
        budget, runs = queries_per_record * len(gold), []
        for seed in range(3):
            result = job.session(budget=budget, seed=seed).run(oracle)
            runs.append((noisycc.pairwise_f1(result.labels, gold), result.queries))
        f1, queries = np.mean(runs, axis=0)
        yield Row(
            f"Cora, budget {budget:,}", "F1", f1, peer, theirs, True, note=f"{queries:,.0f} queries used"
        )
