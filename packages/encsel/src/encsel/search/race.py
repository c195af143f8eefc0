"""Race configurations on threads. The solver runs without the GIL, and the incumbent carries the bounds."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import pairwise

from combicore.deadline import Deadline, OutOfTime
from combicore.errors import LimitError
from encsel.limits import Heat
from encsel.presolve.problem import Problem
from encsel.search.incumbent import Incumbent
from encsel.search.worker import Worker
from encsel.selection.policy import Policy

_POLL_SECONDS = 0.02


class Race:
    def __init__(
        self, policy: Policy, threads: int, seed: int, incumbent: Incumbent, deadline: Deadline
    ) -> None:
        self._heat = Heat(deadline)
        self.workers = [
            Worker(partial(policy.choose, thread=thread), seed + thread, incumbent, self._heat)
            for thread in range(threads)
        ]

    def run(self, problem: Problem, rival: Iterator[float] | None) -> None:
        """The first worker runs on this thread, where Ctrl-C arrives."""
        leader = self.workers[0]
        if len(self.workers) == 1:
            leader.run(problem, rival)
            return
        with ThreadPoolExecutor(len(self.workers)) as threads:
            try:
                runs = [threads.submit(self._follow, *pair, problem) for pair in pairwise(self.workers)]
                with suppress(OutOfTime):
                    leader.run(problem, rival)
            finally:
                self._heat.is_over = True
        for run in runs:
            run.result()

    def _follow(self, ahead: Worker, worker: Worker, problem: Problem) -> None:
        try:
            # Encoding holds the GIL, so in turns each solver starts as soon as it can.
            while not ahead.is_searching.wait(_POLL_SECONDS):
                self._heat.check()
            worker.run(problem)
        except (OutOfTime, LimitError):
            worker.is_searching.set()
            return  # the others may yet fit
        except BaseException:
            self._heat.is_over = True
            raise
        self._heat.is_over = True
