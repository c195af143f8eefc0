"""A Python function as the judge: batched or per pair, sync or async, with concurrency and retries."""

import asyncio
import inspect
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from threading import Lock
from typing import Any

import numpy as np

from combicore.arrays import Int64s, as_count
from combicore.errors import InputError
from noisycc.background import in_background
from noisycc.errors import JudgeError
from noisycc.judges.answers import Answers, Checked, Deliver, Judge, check_answers


class FunctionJudge(Judge):
    """Calls `function(pairs)` on up to `batch_size` pairs, or with `per_pair`, `function(first, second)`.

    At most `concurrency` calls run at once. One that raises is tried `retries` more times, after
    `retry_delay` seconds and twice as long each time; with no retries its own exception gets through.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        per_pair: bool = False,
        batch_size: int | None = None,
        concurrency: int = 1,
        retries: int = 2,
        retry_delay: float = 1.0,
    ) -> None:
        if not callable(function):
            raise InputError(f"the judge must be a function or a judge object, not {type(function).__name__}")
        self._function, self._per_pair, self._retry_delay = function, per_pair, retry_delay
        self._batch_size = 1 if per_pair else batch_size and as_count(batch_size, "batch_size", 1, 2**62)
        self._concurrency = as_count(concurrency, "concurrency", 1, 1024)
        self._retries = as_count(retries, "retries", 0, 100)
        self._event_loop: _EventLoop | None = None

    def answer(self, pairs: Int64s, deliver: Deliver) -> None:
        size = self._batch_size or -(-len(pairs) // self._concurrency)
        chunks = (slice(start, start + size) for start in range(0, len(pairs), size))
        self._event_loop = event_loop = self._event_loop or _EventLoop()
        if self._concurrency == 1:
            for chunk in chunks:
                deliver(chunk, self._call_with_retries(pairs[chunk], event_loop))
            return
        running: dict[Future[Checked], slice] = {}
        try:
            for chunk in chunks:
                while len(running) >= self._concurrency:
                    _collect(running, deliver)
                running[in_background(partial(self._call_with_retries, pairs[chunk], event_loop))] = chunk
            while running:
                _collect(running, deliver)
        except BaseException as error:
            # Calls under way are paid for. After a failure wait for them; after Ctrl-C take what is there.
            for future in wait(running, None if isinstance(error, Exception) else 0).done:
                if not future.exception():
                    deliver(running[future], future.result())
            raise

    def close(self) -> None:
        if self._event_loop is not None:
            self._event_loop.close()
            self._event_loop = None

    def _call_with_retries(self, pairs: Int64s, event_loop: "_EventLoop") -> Checked:
        attempt = 0
        while True:
            try:
                return self._call(pairs, event_loop)
            except Exception as error:
                if not self._retries or event_loop.is_closed:
                    raise
                if attempt == self._retries:
                    raise JudgeError(f"the judge failed {attempt + 1} times in a row: {error!r}") from error
            time.sleep(self._retry_delay * 2**attempt)
            attempt += 1

    def _call(self, pairs: Int64s, event_loop: "_EventLoop") -> Checked:
        reply = self._function(*pairs[0].tolist()) if self._per_pair else self._function(pairs)
        if inspect.iscoroutine(reply):
            reply = event_loop.run(reply)
        if self._per_pair:
            value, worker = reply if isinstance(reply, Answers) else (reply, None)
            reply = Answers(np.nan if value is None else value, worker)
        return check_answers(reply, len(pairs))


def _collect(running: dict[Future[Checked], slice], deliver: Deliver) -> None:
    for future in wait(running, return_when=FIRST_COMPLETED).done:
        deliver(running.pop(future), future.result())


class _EventLoop:
    """One loop for a whole run, as clients bind to theirs; in a thread, as notebooks already run one."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._starting = Lock()
        self._stop = asyncio.Event()
        self.is_closed = False

    def run(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        with self._starting:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                in_background(self._serve)
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop or asyncio.new_event_loop()) as runner:
            runner.run(self._stop.wait())  # on leaving, the runner cancels the calls that are left

    def close(self) -> None:
        self.is_closed = True
        if self._loop is not None:
            self._loop.call_soon_threadsafe(self._stop.set)
