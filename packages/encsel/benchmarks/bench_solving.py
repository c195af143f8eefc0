"""Whole problems, beside CPMpy's SAT back ends and CP-SAT. Everyone pays for our reading of the file."""

import csv
import os
import resource
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import peer_cpmpy
import peer_cpsat
from generated import write_instances

import encsel
from benchkit import Row, Timing, time_call

SETTLED = ("SAT", "UNSAT", "OPTIMAL")
ORIGIN = "the MiniZinc Benchmark Suite and RoundingSat's test instances"
SECONDS, QUICK_SECONDS, QUICK_STRIDE = 3, 2, 5
MEMORY_BYTES = 8 * 2**30  # PBLib can fill a machine with one equation
PEERS = {
    "CPMpy, PySAT": ("cpmpy", partial(peer_cpmpy.solve, back_end="pysat:cadical195")),
    "CPMpy, pindakaas": ("pindakaas", partial(peer_cpmpy.solve, back_end="pindakaas")),
    "CP-SAT": ("ortools", peer_cpsat.solve),
}


def sample(folder, quick):
    """From each class, the file of median size among those with a known answer."""
    classes = defaultdict(list)
    with (folder / "answers.csv").open() as file:
        for row in csv.DictReader(file):
            if row["status"] in SETTLED:
                answer = (row["status"], int(row["objective"]) if row["status"] == "OPTIMAL" else None)
                classes[row["class"]].append(((folder / row["file"]).stat().st_size, row["file"], answer))
    medians = [sorted(files)[(len(files) - 1) // 2] for _, files in sorted(classes.items())]
    return {folder / name: answer for _, name, answer in medians[:: QUICK_STRIDE if quick else 1]}


def solve_with_encsel(model):
    result = encsel.solve(model)
    return result.status.value, result.objective


def run(solve, path, limit):
    def read_and_solve():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        return solve(encsel.read_model(path))

    return time_call(read_and_solve, repeats=1, warm_up=False, timeout=limit)


def run_peer(solve, path, limit):
    """A peer that refuses a problem, or dies on it, has not settled it."""
    try:
        return run(solve, path, limit)
    except (RuntimeError, EOFError) as error:
        print(f"{path.name}: a peer failed: {str(error).strip().splitlines()[-1:]}"[:200], file=sys.stderr)
        return Timing(limit, None, None, timed_out=True)


def par2(timings, limit):
    return sum(2 * limit if timing.timed_out else timing.seconds for timing in timings) / len(timings)


def settled(timings):
    return sum(not timing.timed_out for timing in timings)


def warm_up():
    """Load kernels and the peers' libraries here, where every timed child inherits them."""
    examples = Path(__file__).parent.parent / "examples"
    for name in ("money.fzn", "knapsack.opb"):
        for encoding in ("tree", "mdd", "ggpw"):
            encsel.solve(examples / name, encoding=encoding)
    for _, solve in PEERS.values():
        solve(encsel.read_model(examples / "knapsack.opb"))


def rows(setting):
    folder = setting.data("encsel/instances", ORIGIN)
    answers = sample(folder, setting.quick) if folder else dict.fromkeys(write_instances(setting.output))
    limit = float(os.environ.get("ENCSEL_SECONDS") or (QUICK_SECONDS if setting.quick else SECONDS))
    warm_up()
    ours = [run(solve_with_encsel, path, limit) for path in answers]
    for (path, answer), timing in zip(answers.items(), ours, strict=True):
        if answer and timing.result not in (None, answer):
            raise AssertionError(f"{path}: our answer {timing.result} is not the known {answer}")
    for name, (distribution, solve) in PEERS.items():
        theirs = [
            setting.remembered(distribution, f"{name} {path} {limit}", partial(run_peer, solve, path, limit))
            for path in answers
        ]
        for path, mine, other in zip(answers, ours, theirs, strict=True):
            if mine.result and other.result and mine.result != tuple(other.result):
                raise AssertionError(f"{path}: we answer {mine.result}, and {name} {other.result}")
        case = f"{len(answers)} problems, {limit:g} s each"
        peaks = [max(timing.peak_mb or 0 for timing in timings) for timings in (ours, theirs)]
        yield Row(f"{case}: PAR2", "s", par2(ours, limit), name, par2(theirs, limit), False, "", *peaks)
        yield Row(f"{case}: settled", "problems", settled(ours), name, settled(theirs), higher_is_better=True)
