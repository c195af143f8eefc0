"""Generating and augmenting, beside stated rates of the authors' code, which is not run here."""

from functools import partial

import satclr
from benchkit import Row, time_call
from combicore import CNFBatch

STEPS = "ve:0.1,sc"
AUTHORS_GENERATING = {10: 408, 40: 143}
AUTHORS_AUGMENTING = {10: 79, 40: 1}
COUNTS = {10: 4000, 40: 200}


def rate_row(case, count, call, stated):
    def discarding():  # so that the result need not be sent between processes
        call()

    timing = time_call(discarding, repeats=3)
    rate, peer = count / timing.seconds, "authors' code (stated)"
    return Row(case, "formulas/s", rate, peer, stated, higher_is_better=True, peak_mb=timing.peak_mb)


def one_by_one(formulas):
    return [satclr.augment(cnf, STEPS) for cnf in formulas]


def rows(setting):
    for variables, count in COUNTS.items():
        generate = partial(satclr.generate, "sr", count, variables)
        formulas, stated = generate().formulas, AUTHORS_AUGMENTING[variables]
        together = partial(satclr.augment, CNFBatch.from_cnfs(formulas), STEPS)
        together()
        yield rate_row(f"generate sr({variables})", count, generate, AUTHORS_GENERATING[variables])
        yield rate_row(f"{STEPS} on sr({variables}), as a batch", count, together, stated)
        yield rate_row(
            f"{STEPS} on sr({variables}), a call each", 100, partial(one_by_one, formulas[:100]), stated
        )
