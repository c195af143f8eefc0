"""Time and memory of a call or of a whole command, each in a child process that a time limit can end."""

import json
import multiprocessing
import os
import resource
import signal
import statistics
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

_MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10

# A process inherits its parent's peak memory, so a small launcher stands between the harness and a command.
_LAUNCHER = """
import json, os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n" + json.dumps([time.perf_counter() - start, usage.ru_maxrss]), file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Timing(NamedTuple):
    """The median of several runs. After a time-out, `seconds` is the limit and `result` is None."""

    seconds: float
    peak_mb: float | None
    result: Any
    timed_out: bool = False


def time_call(
    call: Callable[[], Any], repeats: int = 5, warm_up: bool = True, timeout: float = 600
) -> Timing:
    """Time `call` in process. `timeout` covers all runs, and `peak_mb` is what they add to the process."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(
        target=_run_calls, args=(call, repeats, warm_up, sender)
    )
    child.start()
    sender.close()
    try:
        outcome = receiver.recv() if receiver.poll(timeout) else Timing(timeout, None, None, timed_out=True)
    finally:
        _kill_group(child.pid)
        child.kill()
        child.join()
    if isinstance(outcome, str):
        raise RuntimeError(f"the timed call failed:\n{outcome}")
    return outcome


def _run_calls(call: Callable[[], Any], repeats: int, warm_up: bool, sender: Connection) -> None:
    os.setpgid(0, 0)
    try:
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        if warm_up:
            call()
        seconds = []
        for _ in range(repeats):
            start = time.perf_counter()
            result = call()
            seconds.append(time.perf_counter() - start)
        added = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
        sender.send(Timing(statistics.median(seconds), added / _MAXRSS_PER_MB, result))
    except Exception:
        sender.send(traceback.format_exc())


def time_command(
    command: Sequence[object], repeats: int = 3, warm_up: bool = True, timeout: float = 600
) -> Timing:
    """Time a whole process, start-up included. `timeout` covers one run, and `result` is its output."""
    runs = []
    for _ in range(repeats + warm_up):
        runs.append(_run_command([str(word) for word in command], timeout))
        if runs[-1].timed_out:
            return runs[-1]
    return runs[-1]._replace(seconds=statistics.median(run.seconds for run in runs[warm_up:]))


def _run_command(command: list[str], timeout: float) -> Timing:
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *command]
    with subprocess.Popen(
        launch, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, process_group=0
    ) as run:
        try:
            output, errors = run.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            return Timing(timeout, None, None, timed_out=True)
        finally:
            _kill_group(run.pid)
    if run.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{errors}")
    seconds, maxrss = json.loads(errors.splitlines()[-1])
    return Timing(seconds, maxrss / _MAXRSS_PER_MB, output)


def _kill_group(leader: int | None) -> None:
    if leader is not None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)
