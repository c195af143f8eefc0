"""Every reader, on damaged copies of good files: each works or raises one of our errors.

For a long run: FUZZ_CASES=20000 NUMBA_BOUNDSCHECK=1 pytest tests/test_fuzzing.py
"""

import json
import os
import random
import re
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from torch import nn

import combicore
import dplastar
import encsel
import noisycc
import satclr

ROOT = Path(__file__).parent.parent
CASES = int(os.environ.get("FUZZ_CASES", 100))
NUMBERS = [str(number).encode() for number in (0, -1, 2**31 - 1, -(2**31), 2**62, 2**63, 10**400)]
AWKWARD = [
    *b"-0 1e999 nan inf 0.5 1,5 _ X null true \xff \xc3\xa9 \xd9\xa3 \xc2\xb2 \0".split(),
    *b"( ) [ ] { } [] , ; : :: :- . .. | ' \" % * ~ \\+ = ? @data /*".split(),
    *(b"", b" ", b"\t", b"\n", b"\r", b"9" * 5000, b"(" * 2000, b"[" * 2000),
]
SMALL_WORK = dplastar.Limits(depth=300, steps=50_000, compile_steps=200_000, search_steps=20_000)
SAMPLES = ROOT / "tests/samples"
ENCSEL, SATCLR = (ROOT / "packages" / name / "tests/stored" for name in ("encsel", "satclr"))


def mutated(data, rng):
    if b"\0" in data:
        return mutated_bytes(bytearray(data), rng)
    tokens = re.findall(rb"\w+|\s+|.", data, re.DOTALL)
    # Swapping words for their like mostly keeps the syntax, and so reaches the code behind the parser.
    words = [at for at, token in enumerate(tokens) if token.isalnum()]
    for at in rng.sample(words, rng.randint(0, 3)):
        alike = [tokens[other] for other in words if kind_of(tokens[other]) == kind_of(tokens[at])]
        tokens[at] = rng.choice(alike + NUMBERS * tokens[at].isdigit())
    for _ in range(rng.choice([0, 0, 1, 2])):
        at, other = rng.randrange(len(tokens)), rng.randrange(len(tokens))
        new = [rng.choice(NUMBERS + AWKWARD)], tokens[other : other + rng.randint(1, 12)]
        tokens[at : at + rng.choice([0, 1, 1, 5])] = rng.choice(new)
    text = b"".join(tokens)
    return text[: rng.randrange(len(text) + 1)] if rng.random() < 0.05 else text


def kind_of(word):
    return word[:1].isdigit(), word[:1].isupper(), len(word) > 2


def mutated_bytes(data, rng):
    if rng.random() < 0.2:
        return data[: rng.randrange(len(data))]
    # Headers come first, and most of a small database is empty.
    used = [at for at, byte in enumerate(data) if byte]
    for at in rng.sample(used[: rng.choice([100, 2000, len(used)])], rng.randint(1, 3)):
        data[at] = rng.choice([data[at] ^ 1 << rng.randrange(8), rng.choice(b"0123456789"), 0, 255])
    return data


def run_program(path):
    program = dplastar.Program(path, limits=SMALL_WORK)
    for ask in (program.query, program.explain, program.most_probable, program.sample):
        with suppress(combicore.CombiError):
            ask()


def embed_formula(path):
    cnf = combicore.read_dimacs(path)
    satclr.embed([cnf, satclr.augment(cnf, "up,au,pl,sc,cr,ve")], rounds=2)


def resume_fit(path):
    program = "nn(net, [X], Y, [0, 1]) :: bit(X, Y). t(0.2) :: noisy."
    network = nn.Sequential(nn.Linear(2, 8), nn.Dropout(0.1), nn.Linear(8, 2), nn.Softmax(1))
    batches = dplastar.Batches(["noisy, bit(tensor(x), 1)"] * 8, {"x": [[0.0, 1.0]] * 8}, size=1)
    dplastar.fit(dplastar.Model(program, {"net": network}), batches, epochs=2, checkpoint=path)


def use_predictor(path):
    satclr.load_predictor(path).predict(combicore.CNF.from_lists([[1, -2]]))


def resume_pretraining(path):
    settings = json.loads((SATCLR / "format-1.json").read_text())["training"]
    satclr.pretrain(satclr.Training(**settings, encoder=satclr.LightSettings(4, 6, 3)), checkpoint=path)


def read_labels(path):
    satclr.read_labels(path, root=ROOT / "packages/satclr/examples")


def solve_problem(path):
    encsel.solve(path, time_limit=0.2)


def train_selector(path):
    encsel.train(path.parent, trees=2)


def use_selector(path):
    encsel.explain(SAMPLES / "products.opb", path)


def decode_with_map(path):
    encsel.decode(path, SAMPLES / "answer.txt")


def decode_answer(path):
    encsel.decode(ENCSEL / "variable-map-1.json", path)


def resume_collection(path):
    def stop_before_any_run(stage, done, total):
        raise KeyboardInterrupt

    names = ["mdd", "tree_ggpw", "gmto_ggpw"]
    encsel.collect(path.parent / "problems", path.parent, 5, None, names, on_progress=stop_before_any_run)


def cluster_votes(path):
    for objective in ("cost", "entities"):
        noisycc.cluster_file(path, objective=objective)


def deduplicate(path):
    noisycc.Deduplication(path).estimate()


def resume_clustering(path):
    items = ["a", {"name": "b"}, [1, 2.5]]
    noisycc.cluster(3, lambda pairs: pairs[:, 0], budget=0, journal=path, items=items).votes()


READERS = {
    "satclr": {
        "packages/satclr/examples/triangle.cnf": embed_formula,
        "tests/samples/labels.csv": read_labels,
        SATCLR / "format-1-neurosat-predictor.safetensors": use_predictor,
        SATCLR / "format-1.checkpoint": resume_pretraining,
    },
    "noisycc": {
        "packages/noisycc/examples/votes.csv": cluster_votes,
        "packages/noisycc/examples/shops.csv": deduplicate,
        "packages/noisycc/tests/stored/format-1.journal": resume_clustering,
    },
    "dplastar": {
        "packages/dplastar/examples/routes.pl": run_program,
        "tests/samples/builtins.pl": run_program,
        "packages/dplastar/tests/stored/checkpoint-1.safetensors": resume_fit,
    },
    "encsel": {
        "tests/samples/builtins.fzn": solve_problem,
        "tests/samples/products.opb": solve_problem,
        "tests/samples/answer.txt": decode_answer,
        "tests/samples/aslib/algorithm_runs.arff": train_selector,
        "tests/samples/aslib/feature_values.arff": train_selector,
        "tests/samples/aslib/description.txt": train_selector,
        ENCSEL / "collection-1/times_par10_to5.csv": train_selector,
        ENCSEL / "collection-1/features-all.csv": train_selector,
        ENCSEL / "collection-1/runs.sqlite": resume_collection,
        ENCSEL / "selector-1-default.npz": use_selector,
        ENCSEL / "variable-map-1.json": decode_with_map,
    },
}


@pytest.mark.parametrize(
    ("sample", "read"),
    [
        pytest.param(ROOT / sample, read, id=Path(sample).name, marks=pytest.mark.xdist_group(package))
        for package, readers in READERS.items()
        for sample, read in readers.items()
    ],
)
def test_damage_is_reported_or_harmless(sample, read, tmp_path):
    path = shutil.copytree(sample.parent, tmp_path / "copy") / sample.name
    read(path)
    refused = 0
    for seed in range(CASES):
        path.write_bytes(mutated(sample.read_bytes(), random.Random(seed)))
        try:
            read(path)
        except combicore.CombiError:
            refused += 1
    assert refused
