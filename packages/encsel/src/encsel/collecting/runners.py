"""Where trials run: in child processes of this one, or of the workers of a Dask cluster.

A child keeps its kernels loaded from run to run, and is replaced if it dies, hangs or grows.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from combicore.errors import CombiError, InputError, UnsupportedError

Reply = dict[str, Any]

_GRACE_SECONDS = 10
_CONNECT_SECONDS = 10
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


class Trial(NamedTuple):
    """It carries the file's contents, so that workers need no shared disk."""

    file_name: str
    contents: bytes
    configuration: str | None
    """None asks for the features."""
    time_limit: float
    memory_limit: float | None


class Runner(NamedTuple):
    submit: Callable[[Trial], Future[Reply]]
    width: Callable[[], int]
    """How many trials can run at once now."""


class _Children:
    def __init__(self) -> None:
        self._idle: list[Any] = []
        self._all: set[Any] = set()
        self._is_closed = False

    def run(self, trial: Trial) -> Reply:
        child = self._take()
        watchdog = threading.Timer(2 * trial.time_limit + _GRACE_SECONDS, child.kill)
        watchdog.daemon = True
        line = ""
        with tempfile.TemporaryDirectory() as folder, suppress(BrokenPipeError):
            path = Path(folder) / trial.file_name
            path.write_bytes(trial.contents)
            request = dict(zip(("path", *Trial._fields[2:]), (str(path), *trial[2:]), strict=True))
            watchdog.start()
            print(json.dumps(request), file=child.stdin, flush=True)
            line = child.stdout.readline()
        watchdog.cancel()
        reply = json.loads(line) if line.endswith("\n") else {"outcome": "crash", "is_spent": True}
        if reply.pop("is_spent"):
            self._end(child)
        else:
            self._idle.append(child)
        return reply

    def _take(self) -> Any:
        with suppress(IndexError):
            return self._idle.pop()
        # In its own session, Ctrl-C cannot cut a run short and pass it off as a time-out.
        child: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", "encsel.collecting.trial"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | _ONE_THREAD,
            start_new_session=True,
        )
        self._all.add(child)
        if self._is_closed or not child.stdout.readline():
            self._end(child)
            raise CombiError("the process for timed runs did not start")
        return child

    def _end(self, child: Any) -> None:
        self._all.discard(child)
        with suppress(BrokenPipeError), child:
            child.kill()

    def close(self) -> None:
        self._is_closed = True
        for child in list(self._all):
            child.kill()
        while self._idle:
            self._end(self._idle.pop())


@contextmanager
def local_runner(jobs: int) -> Iterator[Runner]:
    children = _Children()
    with ThreadPoolExecutor(jobs) as threads:
        try:
            yield Runner(lambda trial: threads.submit(children.run, trial), lambda: jobs)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            children.close()


@cache
def _children_of_worker() -> _Children:
    """They end with the worker, when their input closes."""
    return _Children()


def _run_on_worker(trial: Trial) -> Reply:
    return _children_of_worker().run(trial)


@contextmanager
def cluster_runner(scheduler: str) -> Iterator[Runner]:
    """If a worker dies, Dask gives its trials to another."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise UnsupportedError("a cluster needs Dask: install encsel[dask]") from error
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
    try:
        with client:
            submit = partial(client.get_executor(pure=False).submit, _run_on_worker)
            yield Runner(submit, lambda: sum(client.nthreads().values()))
    except KilledWorker as error:
        raise CombiError("one run keeps ending the workers that take it; lower the memory limit") from error
