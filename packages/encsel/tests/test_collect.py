import json
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path

import psutil
import pytest
from typer.testing import CliRunner

import encsel
from combicore import CombiError
from encsel.cli import app

HERE = Path(__file__).parent
SETTINGS = {"time_limit": 5, "configurations": ["mdd", "tree_ggpw", "gmto_ggpw"], "jobs": 1}


def knapsack(seed, items=12):
    rng = random.Random(seed)
    terms = [" ".join(f"-{rng.randint(2, 30)} x{item}" for item in range(1, items + 1)) for _ in range(2)]
    return f"min: {terms[0]};\n{terms[1]} >= {-7 * items};\n"


def pigeons(holes):
    rows = [[f"x{pigeon * holes + hole + 1}" for hole in range(holes)] for pigeon in range(holes + 1)]
    lines = [f"+1 {' +1 '.join(row)} >= 1;" for row in rows]
    return "\n".join(lines + [f"-1 {' -1 '.join(column)} >= -1;" for column in zip(*rows, strict=True)])


@pytest.fixture
def problems(tmp_path):
    for seed in range(4):
        path = tmp_path / "problems" / f"class{seed % 2}" / f"{seed}.opb"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(knapsack(seed))
    return tmp_path / "problems"


def replies(folder):
    with closing(sqlite3.connect(folder / "runs.sqlite")) as database:
        rows = database.execute("SELECT name, configuration, reply FROM trials WHERE configuration != ''")
        return {(name, configuration): json.loads(reply) for name, configuration, reply in rows}


def run(*arguments):
    outcome = CliRunner().invoke(app, [*map(str, arguments), "--json"])
    assert outcome.exit_code == 0, outcome.output
    return json.loads(outcome.stdout)


def test_collect_train_and_solve(problems, tmp_path):
    (problems / "notes.txt").write_text("not a problem")
    (problems / "class0" / "broken.opb").write_text("+1 x1 >= 1;\n+1 x2")
    shutil.copy(HERE.parent / "examples" / "money.fzn", problems / "class1")
    folder, selector, file = tmp_path / "timings", tmp_path / "mine.npz", problems / "class0" / "0.opb"
    options = "--configurations", "mdd,tree,gswc,ggpw", "--portfolio", 2, "--sample", 2, "--jobs", 1
    report = run("collect", problems, "-o", folder, *options)
    assert (report["instances"], report["new_runs"]) == (5, 2 * 4 + 3 * 2)
    assert "broken.opb:2: no semicolon" in report["refused"][0]
    objectives = {reply["objective"] for (name, _), reply in replies(folder).items() if name == "0.opb"}
    assert objectives == {encsel.solve(file).objective}

    scenario = encsel.read_scenario(folder, "lipb")
    features = dict(zip(scenario.feature_names, scenario.features[0], strict=True))
    assert features == pytest.approx(encsel.extract_features(file, "lipb"), nan_ok=True, rel=1e-6)
    assert (scenario.feature_seconds > 0).all()

    assert sorted(run("train", folder, "-o", selector)["portfolio"]) == sorted(report["configurations"])
    solved = run("solve", problems / "class1" / "money.fzn", "--selector", selector)
    explained = run("explain", problems / "class1" / "money.fzn", "--selector", selector)
    assert solved["configuration"] == explained["choice"]
    assert explained["choice"] in report["configurations"]


def test_a_stopped_collection_carries_on_and_notices_a_changed_file(problems, tmp_path):
    def interrupt(stage, done, total):
        if stage == "portfolio" and done >= 3:
            raise KeyboardInterrupt

    first = encsel.collect(problems, tmp_path, **SETTINGS, on_progress=interrupt)
    assert first.interrupted
    assert 3 <= first.new_runs < 8
    (problems / "class0" / "0.opb").write_text(knapsack(9))
    second = encsel.collect(problems, tmp_path, **SETTINGS)
    # Without integer sums, the two configurations that end in ggpw share a run.
    assert (second.instances, first.new_runs + second.new_runs, second.interrupted) == (4, 10, False)
    assert encsel.collect(problems / "class1", tmp_path, **SETTINGS)[:3] == (4, second.configurations, 0)
    with pytest.raises(CombiError, match="its runs had 5 s and no memory limit"):
        encsel.collect(problems, tmp_path, time_limit=6)


@pytest.mark.parametrize(("limits", "outcome"), [((0.3, None), "time"), ((60, 1), "memory")])
def test_a_run_past_a_limit_is_penalised(tmp_path, limits, outcome):
    (tmp_path / "hard.opb").write_text(pigeons(30))
    encsel.collect(tmp_path / "hard.opb", tmp_path, *limits, jobs=1)
    assert {reply["outcome"] for reply in replies(tmp_path).values()} <= {outcome}
    rows = (tmp_path / f"times_par10_to{limits[0]}.csv").read_text().splitlines()[1:]
    assert {float(row.split(",")[-1]) for row in rows} == {10 * limits[0]}


def test_a_run_that_dies_is_a_time_out_and_the_others_go_on(problems, tmp_path):
    killed = []

    def kill_child(stage, done, total):
        if stage == "portfolio" and not killed:
            killed.extend(p for p in psutil.Process().children() if "encsel.collecting.trial" in p.cmdline())
            killed[0].kill()

    assert encsel.collect(problems, tmp_path, **SETTINGS, on_progress=kill_child).instances == 4
    assert sorted(reply["outcome"] for reply in replies(tmp_path).values()) == ["crash"] + 7 * ["finished"]


def test_a_dask_cluster_loses_a_worker(problems, tmp_path):
    distributed = pytest.importorskip("distributed")
    file = tmp_path / "scheduler.json"
    local = (
        "--scheduler-file",
        file,
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    )
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *local]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        for _ in range(600):
            time.sleep(0 if file.exists() else 0.1)
        with distributed.Client(scheduler_file=str(file)) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address

        def kill_worker(stage, done, total):
            if stage == "portfolio" and done:
                workers[0].kill()

        collection = encsel.collect(
            problems, tmp_path, **SETTINGS, scheduler=address, on_progress=kill_worker
        )
        assert [worker.poll() is None for worker in workers] == [False, True]
    assert collection.instances == 4
    assert [reply["status"] for reply in replies(tmp_path).values()] == 8 * ["OPTIMAL"]


def test_other_files_are_left_alone(problems, tmp_path):
    folder = shutil.copytree(HERE.parent / "examples" / "timings", tmp_path / "theirs")
    with pytest.raises(CombiError, match="would replace"):
        encsel.collect(problems, folder)
    (tmp_path / "runs.sqlite").write_text("a file of someone else's, long enough to have a header")
    with pytest.raises(CombiError, match="not a database"):
        encsel.collect(problems, tmp_path)
    shutil.copytree(problems / "class0", problems / "again" / "class0")
    with pytest.raises(CombiError, match="same name and class"):
        encsel.collect(problems, tmp_path / "new")


def test_a_collection_of_format_1_opens(tmp_path):
    folder = shutil.copytree(HERE / "stored" / "collection-1", tmp_path / "stored")
    times = encsel.read_scenario(folder).times
    collection = encsel.collect(folder / "problems", folder, **SETTINGS)
    assert (collection.instances, collection.new_runs) == (2, 0)
    assert (encsel.read_scenario(folder).times == times).all()
    with closing(sqlite3.connect(folder / "runs.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(CombiError, match="later release"):
        encsel.collect(folder / "problems", folder, **SETTINGS)
