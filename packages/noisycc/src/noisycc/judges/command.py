"""An external program as the judge, speaking one JSON object a line."""

import json
import os
import shlex
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Any

import numpy as np

from combicore.arrays import Int64s, as_count
from combicore.errors import InputError
from noisycc.background import in_background
from noisycc.errors import JudgeError
from noisycc.items import as_items, item_as_json
from noisycc.judges.answers import WORDS, Answers, Deliver, Judge, check_answers

_MAX_LINE_BYTES = 2**20
_EXIT_SECONDS = 0.5


class CommandJudge(Judge):
    """Starts `command` once, without a shell, and keeps it running between batches.

    It reads `{"id": 7, "a": ITEM, "b": ITEM, "remaining": 2}` and prints `{"id": 7, "answer": 0.9}`, in any
    order, flushing each line. A program that exits early is restarted up to `retries` times in a row;
    one that is silent for `timeout` seconds has failed.
    """

    def __init__(
        self, command: str | Sequence[str], items: Sequence[Any], retries: int = 2, timeout: float = 600
    ) -> None:
        try:
            self._command = shlex.split(command) if isinstance(command, str) else list(command)
        except ValueError as error:
            raise InputError(f"cannot read the judge's command: {error}") from error
        if not self._command:
            raise InputError("the judge's command is empty")
        self._items = as_items(items)
        self._retries, self._timeout = as_count(retries, "retries", 0, 100), timeout
        self._program: _Program | None = None
        self._next_id = 0

    def answer(self, pairs: Int64s, deliver: Deliver) -> None:
        rows = {self._next_id + row: row for row in range(len(pairs))}
        self._next_id += len(pairs)
        failures = 0
        while rows:
            self._program = program = self._program or _Program(self._command)
            before = len(rows)
            program.send(
                [
                    self._request(key, pairs[row], before - sent)
                    for sent, (key, row) in enumerate(rows.items(), 1)
                ]
            )
            while rows and (lines := program.receive(self._timeout)):
                _deliver_replies(lines, rows, deliver)
            if rows:
                self.close()
                failures = 1 + failures * (len(rows) == before)
                if failures > self._retries:
                    raise JudgeError(
                        f"the judge exited with status {program.status}, {len(rows)} questions unanswered"
                    )

    def close(self) -> None:
        if self._program is not None:
            self._program.stop()
            self._program = None

    def _request(self, key: int, pair: Int64s, remaining: int) -> bytes:
        request = {"id": key, "a": self._items[pair[0]], "b": self._items[pair[1]], "remaining": remaining}
        return item_as_json(request).encode() + b"\n"


def _deliver_replies(lines: list[bytes], rows: dict[int, int], deliver: Deliver) -> None:
    """Deliver the good replies and take them out of `rows`, and only then report a bad one."""
    done, values, workers, problem = [], [], [], None
    for line in filter(bytes.strip, lines):
        try:
            reply = json.loads(line)
            value = WORDS[reply["answer"].lower()] if isinstance(reply["answer"], str) else reply["answer"]
            value = check_answers([value], 1).values[0]
            done.append(rows.pop(reply["id"]))
        except (ValueError, TypeError, KeyError, RecursionError, JudgeError):
            problem = problem or line
            continue
        values.append(value)
        workers.append(reply.get("worker"))
    named = any(worker is not None for worker in workers)
    deliver(np.array(done, np.int64), check_answers(Answers(values, workers if named else None), len(done)))
    if problem:
        text = problem[:200].decode(errors="replace").strip()
        raise JudgeError(f'the judge printed {text!r}, not {{"id": an open id, "answer": 0 to 1 or null}}')


class _Program:
    """A child process whose pipes are served by threads, so that neither side can block the other."""

    def __init__(self, command: list[str]) -> None:
        environment = {**os.environ, "PYTHONUNBUFFERED": "1"}
        try:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
            )
        except OSError as error:
            raise JudgeError(f"cannot start {command[0]!r}: {error.strerror}") from error
        self._requests: SimpleQueue[bytes] = SimpleQueue()
        self._replies: SimpleQueue[bytes] = SimpleQueue()  # in both, no bytes mark the end
        in_background(lambda: self._write(self._process.stdin))
        in_background(lambda: self._read(self._process.stdout))

    @property
    def status(self) -> int | None:
        return self._process.returncode

    def send(self, lines: list[bytes]) -> None:
        self._requests.put(b"".join(lines))

    def receive(self, timeout: float) -> list[bytes]:
        """At least one line, or none if the program has closed its output."""
        try:
            lines = [self._replies.get(timeout=timeout)]
        except Empty:
            raise JudgeError(f"the judge was silent for {timeout:g} s; does it flush each line?") from None
        while lines[-1] and not self._replies.empty():
            lines.append(self._replies.get())
        if not lines[-1]:
            self._replies.put(lines.pop())
        return lines

    def stop(self) -> None:
        self._requests.put(b"")
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_SECONDS)
        self._process.kill()
        self._process.wait()

    def _write(self, pipe: IO[bytes] | None) -> None:
        assert pipe is not None
        with suppress(OSError), pipe:  # the reader reports a program that has gone
            for data in iter(self._requests.get, b""):
                pipe.write(data)
                pipe.flush()

    def _read(self, pipe: IO[bytes] | None) -> None:
        assert pipe is not None
        with pipe:
            while line := pipe.readline(_MAX_LINE_BYTES):
                self._replies.put(line)
        self._replies.put(b"")
