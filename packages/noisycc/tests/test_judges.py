import asyncio
import io
import sys
import threading
import time

import numpy as np
import pytest

import noisycc
from noisycc import CommandJudge, FunctionJudge, JudgeError

EXPECTED = [0, 1, 2] * 3


def labels(judge, **options):
    return noisycc.cluster(9, judge, **{"budget": 60, "max_rounds": 4, **options}).labels.tolist()


class Gauge:
    def __init__(self):
        self.now = self.most = 0
        self.lock = threading.Lock()

    def move(self, step):
        with self.lock:
            self.now += step
            self.most = max(self.most, self.now)


def test_threads_stay_within_the_concurrency():
    gauge = Gauge()

    def judge(first, second):
        gauge.move(1)
        time.sleep(0.005)
        gauge.move(-1)
        return noisycc.Answers(first % 3 == second % 3, "model")

    assert labels(FunctionJudge(judge, per_pair=True, concurrency=3)) == EXPECTED
    assert gauge.most <= 3


def test_async_batches_share_one_loop_even_inside_another():
    gauge, loops, sizes = Gauge(), set(), []

    async def judge(pairs):
        loops.add(asyncio.get_running_loop())
        sizes.append(len(pairs))
        gauge.move(1)
        await asyncio.sleep(0.005)
        gauge.move(-1)
        return pairs[:, 0] % 3 == pairs[:, 1] % 3

    async def notebook():
        return labels(FunctionJudge(judge, batch_size=2, concurrency=4))

    assert asyncio.run(notebook()) == EXPECTED
    assert (len(loops), max(sizes), gauge.most <= 4) == (1, 2, True)
    assert labels(judge) == EXPECTED


def test_failures_are_retried_and_then_reported():
    calls = []

    def flaky(first, second):
        calls.append(first)
        if len(calls) % 3:
            raise ConnectionError("busy")
        return first % 3 == second % 3

    assert labels(FunctionJudge(flaky, per_pair=True, retries=2, retry_delay=0)) == EXPECTED
    with pytest.raises(JudgeError, match=r"failed 2 times.*busy"):
        labels(FunctionJudge(flaky, per_pair=True, retries=1, retry_delay=0))


def test_calls_under_way_are_kept_when_another_fails():
    all_started, turns = threading.Barrier(3), iter(range(9))

    def judge(first, second):
        turn = next(turns)
        all_started.wait(5)
        if turn == 0:
            raise ConnectionError
        time.sleep(0.2)
        return 1

    session = noisycc.Session(9, budget=30, max_rounds=1)
    with pytest.raises(ConnectionError):
        session.run(FunctionJudge(judge, per_pair=True, concurrency=3, retries=0))
    assert session.result().queries == 2


@pytest.mark.parametrize(
    "reply", [lambda k: None, lambda k: [1] * (k + 1), lambda k: [2] * k, lambda k: ["x"] * k]
)
def test_what_is_not_an_answer_is_refused(reply):
    with pytest.raises(JudgeError):
        labels(lambda pairs: reply(len(pairs)))


def program(body, **options):
    source = "import json, sys\nbatch = []\nfor count, line in enumerate(sys.stdin):\n"
    source += f" q = json.loads(line)\n{body}"
    return CommandJudge(
        [sys.executable, "-c", source], [{"kind": f'"$(é{item % 3}\n'} for item in range(9)], **options
    )


def test_command_may_answer_a_batch_in_any_order():
    body = """
 batch.append({"id": q["id"], "answer": "yes" if q["a"] == q["b"] else 0, "worker": 7})
 while batch and not q["remaining"]: print(json.dumps(batch.pop()))"""
    result = noisycc.cluster(9, program(body), budget=60, max_rounds=4)
    assert (result.labels.tolist(), list(result.workers)) == (EXPECTED, ["7"])


def test_command_that_crashes_now_and_then_is_restarted():
    body = """
 print(json.dumps({"id": q["id"], "answer": q["a"] == q["b"]}))
 if count == 11: sys.exit(1)"""
    assert labels(program(body)) == EXPECTED


@pytest.mark.parametrize(
    ("judge", "message"),
    [
        (program(" sys.exit(3)"), "status 3"),
        (program(" print('loading')"), "printed 'loading'"),
        (program(" pass", timeout=0.2), "silent"),
        (CommandJudge("no-such-program", range(9)), "cannot start"),
    ],
)
def test_broken_commands_are_named(judge, message):
    with pytest.raises(JudgeError, match=message):
        labels(judge)


def test_terminal_shows_records_as_plain_text(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("what?\nU\nYes\nq\n"))
    session = noisycc.Session(4, budget=6, max_rounds=1)
    with pytest.raises(KeyboardInterrupt):
        session.run(noisycc.TerminalJudge([{"name": "[red]\x1b[2J"}] * 4))
    np.testing.assert_array_equal([vote.answer for vote in session.result().votes()], [np.nan, 1])
    assert "[red] [2J" in capsys.readouterr().err
