"""Whole problems, beside CPMpy's SAT back ends, Exact and CP-SAT. Everyone pays for our reading of the file.

Each run is kept on disk, ours by a hash of the source, so a stopped benchmark carries on where it was.
"""

import csv
import hashlib
import os
import resource
import signal
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

import peer_cpmpy
import peer_cpsat
import peer_exact
from corpus import EXAMPLES, instances, load_kernels

import combicore
import encsel
from benchkit import Row, Timing, time_call
from encsel.selection.policy import Policy

SECONDS, QUICK_SECONDS = 10, 1.5
MEMORY_BYTES = 8 * 2**30  # PBLib can fill a machine with one equation
FAILED = "failed"


def solve_with_encsel(model):
    """The answer, and the seconds that features and prediction took."""
    choosing, choose = [], Policy.choose

    def timed_choose(*arguments, **options):
        start = time.perf_counter()
        configuration = choose(*arguments, **options)
        choosing.append(time.perf_counter() - start)
        return configuration

    Policy.choose = timed_choose
    result = encsel.solve(model)
    Policy.choose = choose
    return result.status.value, result.objective, sum(choosing)


# The distribution whose version a kept run depends on, the solver, and our target beside it.
SOLVERS = {
    "encsel": ("encsel", solve_with_encsel, ""),
    "CPMpy, PySAT": ("cpmpy", partial(peer_cpmpy.solve, back_end="pysat:cadical195"), "5x"),
    "CPMpy, pindakaas": ("pindakaas", partial(peer_cpmpy.solve, back_end="pindakaas"), "5x"),
    "Exact": ("exact", peer_exact.solve, "2x"),
    "CP-SAT": ("ortools", peer_cpsat.solve, ""),
}


def source_hash(name):
    """Of the code between a file and this solver."""
    folders = [Path(encsel.__file__).parent, Path(combicore.__file__).parent]
    sources = [path for folder in folders for path in folder.rglob("*") if path.suffix in (".py", ".npz")]
    paths = sources if name == "encsel" else Path(__file__).parent.glob("peer_*.py")
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()


def run(solve, path, limit):
    """A solver that refuses a problem, or dies on it, has not settled it."""

    def read_and_solve():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        return solve(encsel.read_model(path))

    try:
        return time_call(read_and_solve, repeats=1, warm_up=False, timeout=limit)
    except (RuntimeError, EOFError) as error:
        return Timing(
            limit, None, [FAILED, "".join(str(error).strip().splitlines()[-1:])[:200]], timed_out=True
        )


def warm_up():
    """Load kernels and the peers' libraries here, where every timed child inherits them."""
    load_kernels()
    for _, solve, _ in SOLVERS.values():
        solve(encsel.read_model(EXAMPLES / "knapsack.opb"))
    # Exact takes over these signals. After one it would fail every later run, and the benchmark would go on.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def verdicts(known, timings):
    """For each solver: settled, time, failed or wrong. Without a known answer the majority's counts."""
    answers = {name: tuple(timing.result[:2]) for name, timing in timings.items() if not timing.timed_out}
    votes = Counter(reversed(answers.values()))  # a tie goes against us
    truth = known or max(votes, key=votes.get, default=None)
    unanswered = {name: FAILED if timing.result else "time" for name, timing in timings.items()}
    return unanswered | {name: "settled" if answer == truth else "wrong" for name, answer in answers.items()}


def measure(setting, limit):
    """A record for each file and solver, which also goes to solving.csv."""
    cases, hashes, records = instances(setting), {name: source_hash(name) for name in SOLVERS}, []
    for number, (path, known) in enumerate(cases.items(), 1):
        timings = {
            name: setting.remembered(
                package, f"{name} {hashes[name]} {path} {limit}", partial(run, solve, path, limit)
            )
            for name, (package, solve, _) in SOLVERS.items()
        }
        found = verdicts(known, timings)
        print(f"{number}/{len(cases)} {path.parent.name}/{path.name}:", *found.values(), file=sys.stderr)
        for name, (seconds, peak_mb, result, _) in timings.items():
            place = {"class": path.parent.name, "file": path.name, "solver": name}
            records.append(
                place | {"verdict": found[name], "seconds": seconds, "peak_mb": peak_mb, "answer": result}
            )
    with (setting.output / "solving.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, records[0])
        writer.writeheader()
        writer.writerows(records)
    return records


def par2(records, limit):
    return sum(r["seconds"] if r["verdict"] == "settled" else 2 * limit for r in records) / len(records)


def count(records, *wanted, of_class=None):
    return sum(r["verdict"] in wanted and of_class in (None, r["class"]) for r in records)


def rows(setting):
    limit = float(os.environ.get("ENCSEL_SECONDS") or (QUICK_SECONDS if setting.quick else SECONDS))
    peer_cpmpy.load_older_pindakaas(setting.output.parent / "pindakaas-for-cpmpy")
    warm_up()
    records = measure(setting, limit)
    runs = {name: [record for record in records if record["solver"] == name] for name in SOLVERS}
    ours = runs.pop("encsel")
    case = f"{len(ours)} problems, {limit:g} s each"
    yield Row(f"{case}: wrong answers or crashes", "problems", count(ours, "wrong", FAILED), target="0")
    settled = [record for record in ours if record["verdict"] == "settled"]
    share = sum(record["answer"][2] for record in settled) / sum(record["seconds"] for record in settled)
    yield Row(f"{case}: features and prediction", "% of the settled runs' time", 100 * share, target="5")
    for name, theirs in runs.items():
        peaks = [max(record["peak_mb"] or 0 for record in each) for each in (ours, theirs)]
        note = f"it failed on {count(theirs, FAILED)} and was wrong on {count(theirs, 'wrong')}"
        times = par2(ours, limit), name, par2(theirs, limit)
        yield Row(f"{case}: PAR2", "s", *times, False, SOLVERS[name][2], *peaks, note)
        counts = count(ours, "settled"), name, count(theirs, "settled")
        yield Row(f"{case}: settled", "problems", *counts, True, "0.92x" if name == "CP-SAT" else "")
    for name in dict.fromkeys(record["class"] for record in ours):
        mine, theirs = (count(each, "settled", of_class=name) for each in (ours, runs["CP-SAT"]))
        if mine != theirs:
            yield Row(f"{name}: settled", "problems", mine, "CP-SAT", theirs, higher_is_better=True)
