"""combicore's DIMACS reader and writer beside PySAT's."""

import tarfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pysat.formula import CNF as PySatCNF

import combicore
from benchkit import Row, Setting, race, time_call

LARGE_FILES = ("bmc/bmc-galileo-8.cnf", "bmc/bmc-ibm-3.cnf")


def rows(setting: Setting) -> Iterator[Row]:
    rng, clauses = np.random.default_rng(0), 100_000 if setting.quick else 1_000_000
    literals = rng.integers(1, clauses // 4, 3 * clauses) * rng.choice([-1, 1], 3 * clauses)
    cnf, path = combicore.CNF(literals, 3 * np.arange(clauses + 1)), setting.output / "random.cnf"
    theirs = cnf.to_pysat()
    peer = time_call(lambda: theirs.to_file(str(path)), repeats=1, warm_up=False)
    ours = time_call(lambda: combicore.write_dimacs(cnf, path))
    yield race(
        f"write {clauses:,} clauses", ours, "PySAT", peer, lambda *_: combicore.read_dimacs(path) == cnf
    )
    yield reading(path)
    if archive := setting.data("satclr/bmc.tar.xz", "SATLIB, https://www.cs.ubc.ca/~hoos/SATLIB/benchm.html"):
        with tarfile.open(archive) as files:
            for name in LARGE_FILES:
                files.extract(name, setting.output, filter="data")
                yield reading(setting.output / name)


def reading(path: Path) -> Row:
    megabytes = path.stat().st_size / 1e6
    ours = time_call(lambda: combicore.read_dimacs(path).num_clauses)
    theirs = time_call(lambda: len(PySatCNF(from_file=str(path)).clauses), repeats=1, warm_up=False)
    assert ours.result == theirs.result
    speeds = megabytes / ours.seconds, megabytes / theirs.seconds
    case = f"read {path.name}, {megabytes:.1f} MB"
    return Row(case, "MB/s", speeds[0], "PySAT", speeds[1], True, "100", ours.peak_mb, theirs.peak_mb)
