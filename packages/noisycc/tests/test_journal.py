import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas
import pytest
from clustering_reference import Planted

import noisycc
from noisycc import FunctionJudge, JournalError

ITEMS = [f"record {item}" for item in range(24)]
GOALS = [
    {"budget": 260, "objective": "entities", "max_rounds": 12},
    {"budget": 700, "max_rounds": 6},
    {"epsilon": 3.0},
    {"epsilon": 3.0, "method": "kc-fc"},
    {"budget": 1500, "method": "kc-fb"},
]


@pytest.fixture
def run(tmp_path):
    def run(judge, items=ITEMS, **goal):
        return noisycc.cluster(len(items), judge, journal=tmp_path / "journal", items=items, **goal)

    return run


@pytest.mark.parametrize("goal", GOALS)
def test_reruns_after_failures_pay_for_nothing_twice(run, goal):
    judge = Planted(24, 6, 0.03)

    def failing(pairs):
        if judge.rng.random() < 0.15:
            raise KeyboardInterrupt
        return judge(pairs)

    result, failures = None, -1
    while result is None:
        failures += 1
        try:
            result = run(FunctionJudge(failing, batch_size=300 if "method" in goal else 15), **goal)
        except KeyboardInterrupt:
            continue
    assert failures > 0
    assert result.queries == len(judge.asked) <= goal.get("budget", 10**6)
    assert noisycc.pairwise_f1(result.labels, judge.truth) > 0.9
    again = run(lambda pairs: pytest.fail("a finished run asked again"), **goal)
    assert (again.labels.tolist(), again.guarantee) == (result.labels.tolist(), result.guarantee)


def test_kill_loses_only_the_question_in_flight(run, tmp_path):
    script = f"""
import os, noisycc
asked = []
def judge(first, second):
    print(first, second, flush=True)
    asked.append(first)
    if len(asked) == 31:
        os.kill(os.getpid(), 9)
    return first % 4 == second % 4
oracle = noisycc.FunctionJudge(judge, per_pair=True)
noisycc.cluster(24, oracle, budget=200, max_rounds=4, journal="journal", items={ITEMS})
"""
    killed = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    before, after = [tuple(map(int, line.split())) for line in killed.stdout.splitlines()], []

    def judge(first, second):
        after.append((first, second))
        return first % 4 == second % 4

    result = run(FunctionJudge(judge, per_pair=True), budget=200, max_rounds=4)
    assert (killed.returncode, after[0]) == (-9, before[30])
    assert [vote[:2] for vote in result.votes()] == before[:30] + after


def test_records_may_be_added_and_reordered(run):
    def by_name(names, asked):
        def judge(first, second):
            asked.append(frozenset((names[first], names[second])))
            return int(names[first][7:]) % 4 == int(names[second][7:]) % 4

        return FunctionJudge(judge, per_pair=True)

    before, after, more = [], [], ["record 24", *ITEMS[::-1], "record 25"]
    run(by_name(ITEMS, before), budget=400, objective="entities")
    result = run(by_name(more, after), more, budget=500, objective="entities")
    assert noisycc.pairwise_f1(result.labels, [int(name[7:]) % 4 for name in more]) == 1
    assert not set(before) & set(after)
    assert len(after) < len(before) / 2


def test_journal_of_other_data_is_refused_and_left_alone(run, tmp_path):
    run(Planted(24, 6), budget=20)
    before = (tmp_path / "journal").read_bytes()
    with pytest.raises(JournalError, match="other data: 1 of its 24"):
        run(Planted(24, 6), ["changed", *ITEMS[1:]], budget=20)
    assert (tmp_path / "journal").read_bytes() == before


def test_two_runs_cannot_share_a_journal(run, tmp_path):
    with (
        noisycc.Session(24, budget=9, journal=tmp_path / "journal", items=ITEMS),
        pytest.raises(JournalError, match="another run"),
    ):
        run(Planted(24, 6), budget=9)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 2", "upgrade noisycc"),
        ("PRAGMA application_id = 5", "not a journal of noisycc"),
    ],
)
def test_newer_and_foreign_databases_are_refused(run, tmp_path, statement, message):
    run(Planted(24, 6), budget=9)
    with closing(sqlite3.connect(tmp_path / "journal")) as database:
        database.execute(statement)
    with pytest.raises(JournalError, match=message):
        run(Planted(24, 6), budget=9)


def test_truncated_journal_is_refused(run, tmp_path):
    run(Planted(24, 6), budget=9)
    (tmp_path / "journal").write_bytes((tmp_path / "journal").read_bytes()[:5000])
    with pytest.raises(JournalError, match="cannot use this journal"):
        run(Planted(24, 6), budget=9)


def test_format_1_opens_whole(run, tmp_path):
    shutil.copy(Path(__file__).parent / "stored/format-1.journal", tmp_path / "journal")
    votes = run(Planted(3, 3), ["a", {"name": "b"}, [1, 2.5]], budget=0).votes()
    assert [str(tuple(vote)) for vote in votes] == [
        "(0, 1, 1.0, 'w1')",
        "(0, 2, 0.25, None)",
        "(1, 2, nan, 'w2')",
    ]


def test_a_data_frame_stands_for_its_rows(run):
    frame = pandas.DataFrame(
        {"name": list("abc"), "day": pandas.date_range("2020", periods=3)}, index=[2, 0, 1]
    )
    first = run(Planted(3, 3), frame, budget=3)
    rows = [{"name": name, "day": f"2020-01-0{day}T00:00:00"} for day, name in enumerate("abc", 1)]
    assert run(Planted(3, 3), rows, budget=0).votes() == first.votes() != []
