"""Embedding files with the command, and one large formula beside the same encoder in plain torch."""

import json
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from satlib_files import unpack

import satclr
from benchkit import Row, race, time_call, time_command
from combicore import CNF, write_dimacs
from satclr.encoders import graph, light

QUICK_ARCHIVES = ("uf20", "flat", "logistics")
COMPARED_ROUNDS = 16
CLAUSES_PER_VARIABLE = 4.26


def fill(folder, setting):
    """Put DIMACS files in `folder`, and say what they are."""
    if unpack(setting, folder, QUICK_ARCHIVES if setting.quick else ("",)):
        return "SATLIB"
    for index, cnf in enumerate(satclr.generate("sr", 500, variables=40).formulas):
        write_dimacs(cnf, folder / f"{index}.cnf")
    return "sr(40)"


def random_3sat(clauses):
    rng, size = np.random.default_rng(0), 3 * clauses
    literals = rng.integers(1, int(clauses / CLAUSES_PER_VARIABLE), size) * rng.choice([-1, 1], size)
    return CNF(literals, np.arange(0, size + 1, 3))


def embed_in_plain_torch(cnf):
    """By the path of other devices. Its rounding differs, and many rounds would magnify that."""
    with (
        patch.object(light, "suits_kernels", lambda rows: False),
        patch.object(graph, "suits_kernels", lambda rows: False),
    ):
        return satclr.embed(cnf, rounds=COMPARED_ROUNDS)


def rows(setting):
    satclr.embed(random_3sat(100))  # compiles
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        kind, files = fill(folder, setting), sorted(folder.rglob("*.cnf"))
        command = ["satclr", "embed", *files, "-o", folder / "out.npy", "--json"]
        timing = time_command(command, repeats=1, warm_up=False)
        assert np.isfinite(np.load(folder / "out.npy")).all()
        case = f"satclr embed, {json.loads(timing.result)['files']:,} {kind} files"
        yield Row(case, "s", timing.seconds, peak_mb=timing.peak_mb)

    once = partial(time_call, repeats=1, warm_up=False)
    cnf = random_3sat(50_000)
    ours, theirs = (
        once(partial(satclr.embed, cnf, rounds=COMPARED_ROUNDS)),
        once(partial(embed_in_plain_torch, cnf)),
    )
    yield race(
        f"embed 50,000 clauses, {COMPARED_ROUNDS} rounds",
        ours,
        "plain torch",
        theirs,
        partial(np.allclose, atol=1e-3),
    )
    if not setting.quick:
        timing = once(partial(satclr.embed, random_3sat(10**6)))
        yield Row(
            "embed 1,000,000 clauses", "s", timing.seconds, target="10 s and 2 GB", peak_mb=timing.peak_mb
        )
