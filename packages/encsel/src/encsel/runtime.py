"""Keep Numba's compiler and Python's garbage collector from using up a time limit."""

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core.event import Listener, install_listener

from combicore.deadline import Deadline


class _CompilationClock(Listener):
    def __init__(self, deadline: Deadline) -> None:
        self._deadline = deadline
        self._starts: list[float] = []  # compiling a kernel compiles those it calls

    def on_start(self, event: object) -> None:
        self._starts.append(time.monotonic())

    def on_end(self, event: object) -> None:
        start = self._starts.pop() if self._starts else time.monotonic()
        if not self._starts:
            self._deadline.postpone(time.monotonic() - start)


@contextmanager
def solving_time_only(deadline: Deadline) -> Iterator[None]:
    """Move `deadline` by the time that a first run compiles, and pause the collector.

    A model is millions of small objects without cycles, which the collector would visit again and again.
    """
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        with install_listener("numba:compile", _CompilationClock(deadline)):
            yield
    finally:
        if was_collecting:
            gc.enable()
