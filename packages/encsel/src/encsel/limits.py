"""What stops a run early: time, memory and Ctrl-C."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core.event import Listener, install_listener

from combicore.deadline import Deadline, OutOfTime
from combicore.errors import InputError
from combicore.garbage import collector_paused
from encsel.result import Stop

_MEGABYTE = 2**20
_POLL_SECONDS = 0.05
_RESERVE = 0.04  # the share of the machine's memory that a run always leaves free


class Limits(Deadline):
    """A deadline that any thread can bring forward. Every stage watches it."""

    def __init__(self, seconds: float | None = None, megabytes: float | None = None) -> None:
        super().__init__(seconds)
        if megabytes is not None and not megabytes > 0:
            raise InputError(f"the memory limit must be above zero megabytes, not {megabytes}")
        self._bytes = math.inf if megabytes is None else megabytes * _MEGABYTE
        self._start = time.monotonic()
        self.reason = Stop.TIME
        """Why the run stopped, if it did not finish."""

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    def stop(self, reason: Stop) -> None:
        self.reason, self._end = reason, -math.inf

    @contextmanager
    def enforced(self) -> Iterator[None]:
        """Run a block until it ends or a limit does. Compiling on a first run does not count as time."""
        is_over = threading.Event()
        try:
            threading.Thread(target=self._watch_memory, args=(is_over,), daemon=True).start()
            with collector_paused(), install_listener("numba:compile", _CompilationClock(self)):
                yield
        except OutOfTime:
            pass
        except KeyboardInterrupt:
            self.stop(Stop.INTERRUPT)
        except MemoryError:
            self.stop(Stop.MEMORY)
        finally:
            is_over.set()

    def _watch_memory(self, is_over: threading.Event) -> None:
        while not is_over.wait(_POLL_SECONDS):
            import psutil  # here, so that a short run does without it

            machine = psutil.virtual_memory()
            if (
                psutil.Process().memory_info().rss > self._bytes
                or machine.available < _RESERVE * machine.total
            ):
                self.stop(Stop.MEMORY)


class Heat(Deadline):
    """The limits of a run, which also end when one of its threads has finished the job."""

    def __init__(self, limits: Deadline) -> None:
        self.is_over = False
        self._limits = limits

    @property
    def _end(self) -> float:  # type: ignore[override]
        return -math.inf if self.is_over else self._limits._end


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
