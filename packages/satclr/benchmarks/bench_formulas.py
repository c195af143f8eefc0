"""Generating and augmenting, beside stated rates of the authors' code, which is not run here."""

import tempfile
from functools import partial
from pathlib import Path

from satlib_files import unpack

import satclr
from benchkit import Row, time_call
from combicore import CNFBatch, read_dimacs

STEPS = "ve:0.1,sc"
AUTHORS_GENERATING = {10: 408, 40: 143}
AUTHORS_AUGMENTING = {10: 79, 40: 1}
TARGETS = {10: ("20,000", "40,000")}
COUNTS = {10: 4000, 40: 200}


def rate_row(case, count, call, stated, target=""):
    def discarding():  # so that the result need not be sent between processes
        call()

    timing = time_call(discarding, repeats=3)
    rate, peer = count / timing.seconds, "authors' code (stated)"
    return Row(
        case, "formulas/s", rate, peer, stated, higher_is_better=True, target=target, peak_mb=timing.peak_mb
    )


def one_by_one(formulas):
    return [satclr.augment(cnf, STEPS) for cnf in formulas]


def growth_rows(setting):
    """The time for each literal should not grow with the formula."""
    with tempfile.TemporaryDirectory() as folder:
        cnfs = {file.name: read_dimacs(file) for file in unpack(setting, Path(folder), ("bmc",))}
    for name, cnf in sorted(cnfs.items(), key=lambda item: len(item[1].literals))[
        :: 6 if setting.quick else 2
    ]:
        timing = time_call(lambda cnf=cnf: satclr.augment(cnf, STEPS).num_clauses, repeats=3)
        case, cost = (
            f"{STEPS} on {name}, {cnf.num_clauses:,} clauses",
            1e9 * timing.seconds / len(cnf.literals),
        )
        yield Row(case, "ns/literal", cost, target="level", peak_mb=timing.peak_mb)


def rows(setting):
    for variables, count in COUNTS.items():
        generate = partial(satclr.generate, "sr", count, variables)
        formulas, stated = generate().formulas, AUTHORS_AUGMENTING[variables]
        together = partial(satclr.augment, CNFBatch.from_cnfs(formulas), STEPS)
        together()
        targets = TARGETS.get(variables, ("", ""))
        yield rate_row(
            f"generate sr({variables})", count, generate, AUTHORS_GENERATING[variables], targets[0]
        )
        yield rate_row(f"{STEPS} on sr({variables}), as a batch", count, together, stated, targets[1])
        yield rate_row(
            f"{STEPS} on sr({variables}), a call each", 100, partial(one_by_one, formulas[:100]), stated
        )
    yield from growth_rows(setting)
