"""Features of every problem, then all configurations on a sample, then the sample's portfolio on the rest."""

import hashlib
import math
import os
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from combicore.arrays import as_count
from combicore.errors import CombiError, FileError, InputError
from combicore.files import StrPath, make_folder, read_bytes
from encsel.collecting.journal import FEATURES, FILE_NAME, Instance, Journal, open_journal
from encsel.collecting.runners import Reply, Runner, Trial, cluster_runner, local_runner
from encsel.encodings.configuration import BY_SIZE, CONFIGURATIONS, Configuration
from encsel.limits import Limits
from encsel.readers import MAX_MODEL_BYTES, format_of
from encsel.selection.portfolio import greedy_portfolio
from encsel.timings.scenario import PENALTY
from encsel.timings.tables import times_files, write_tables

_MAX_COUNT = 10**6
_MAX_SECONDS = 10**6

OnProgress = Callable[[str, int, int], None]
"""Takes the stage, and how many of its trials are done out of how many."""


class Collection(NamedTuple):
    instances: int
    """How many the tables hold."""
    configurations: list[str]
    new_runs: int
    refused: list[str]
    """Why each file that could not be read was left out."""
    interrupted: bool


def collect(
    problems: StrPath | Iterable[StrPath],
    folder: StrPath,
    time_limit: float = 60,
    memory_limit: float | None = None,
    configurations: Iterable[str] = (BY_SIZE, *CONFIGURATIONS),
    portfolio: int = 6,
    sample: int = 30,
    jobs: int | None = None,
    scheduler: str | None = None,
    seed: int = 0,
    on_progress: OnProgress = lambda stage, done, total: None,
) -> Collection:
    """Time configurations on files, or on the files under folders, and write timing tables to `folder`.

    A file's class is the name of its folder. If there are more `configurations` than `portfolio`, they run
    only on `sample` files, and the best portfolio there runs on the rest. A second call carries on.
    """
    Limits(time_limit, memory_limit)
    if not 0 < time_limit <= _MAX_SECONDS:
        raise InputError(f"the time limit must be above 0 and at most {_MAX_SECONDS:,} seconds")
    names = list(dict.fromkeys(str(Configuration.parse(name)) for name in configurations))
    sizes = as_count(portfolio, "portfolio", 1, _MAX_COUNT), as_count(sample, "sample", 1, _MAX_COUNT)
    jobs = as_count((os.cpu_count() or 1) if jobs is None else jobs, "jobs", 1, _MAX_COUNT)
    if not names:
        raise InputError("name at least one configuration")
    files, folder = _find_files(problems), make_folder(folder)
    if times_files(folder) and not (folder / FILE_NAME).exists():
        raise FileError("this folder has timing tables that a collection would replace; give another", folder)
    with open_journal(folder / FILE_NAME, time_limit, memory_limit) as journal:
        collector, interrupted = _Collector(files, journal, (time_limit, memory_limit), on_progress), False
        try:
            with cluster_runner(scheduler) if scheduler else local_runner(jobs) as runner:
                collector.run(runner, names, *sizes, random.Random(seed))
        except KeyboardInterrupt:
            interrupted = True
        except OSError as error:  # a problem file has gone, or there is no room for its temporary copy
            raise FileError(f"the collection stopped, and its journal is kept: {error}", folder) from error
        return Collection(
            collector.write(folder), collector.columns, collector.new_runs, collector.refused, interrupted
        )


def _is_problem(path: Path) -> bool:
    with suppress(CombiError):
        return bool(format_of(path.name)) and path.is_file()
    return False


def _find_files(problems: StrPath | Iterable[StrPath]) -> dict[Instance, Path]:
    given = [Path(problems)] if isinstance(problems, str | os.PathLike) else list(map(Path, problems))
    found: dict[tuple[str, str], Path] = {}
    for start in given:
        for path in sorted(filter(_is_problem, start.rglob("*"))) if start.is_dir() else [start]:
            format_of(path)
            path = path.parent.resolve() / path.name
            if (other := found.setdefault((path.parent.name, path.name), path)) != path:
                raise InputError(f"it has the same name and class as {other}", path)
    if not found:
        raise InputError("there are no .fzn or .opb files in " + ", ".join(map(str, given)))
    digests = {
        key: hashlib.sha256(read_bytes(path, MAX_MODEL_BYTES)).hexdigest() for key, path in found.items()
    }
    return {Instance(*key, digests[key]): path for key, path in found.items()}


class _Collector:
    def __init__(
        self,
        files: dict[Instance, Path],
        journal: Journal,
        limits: tuple[float, float | None],
        show: OnProgress,
    ) -> None:
        self.columns: list[str] = []
        self.new_runs = 0
        self.refused: list[str] = []
        self._files = files
        self._journal = journal
        self._limits = limits
        self._show = show

    def run(self, runner: Runner, names: list[str], portfolio: int, sample: int, rng: random.Random) -> None:
        self._complete(runner, "features", [(instance, FEATURES) for instance in self._files])
        readable = [instance for instance in self._files if instance in self._journal.replies]
        if len(names) > portfolio:
            chosen = self._spread(readable, rng)[:sample]
            self._complete(runner, "sample", self._runs(chosen, names))
            times = np.array([[self._par10(instance, name) for name in names] for instance in chosen])
            names = [names[column] for column in greedy_portfolio(times.reshape(-1, len(names)), portfolio)]
        self.columns = names
        self._complete(runner, "portfolio", self._runs(readable, names))

    def write(self, folder: Path) -> int:
        """Tables of the instances that have all their runs, also from earlier calls. Returns their number."""
        latest = {instance[:2]: instance for instance in chain(self._journal.replies, self._files)}
        known = {
            key: self._journal.replies[i] for key, i in sorted(latest.items()) if i in self._journal.replies
        }
        times = {key: {name: self._par10(latest[key], name) for name in self.columns} for key in known}
        times = {key: row for key, row in times.items() if row and not math.isnan(sum(row.values()))}
        if times:
            features, seconds = (
                {k: known[k][FEATURES].get(p, {}) for k in times} for p in ("features", "seconds")
            )
            write_tables(folder, self._limits[0], times, features, seconds)
        return len(times)

    def _kinds(self, instance: Instance) -> Sequence[bool] | None:
        """None if the limits ran out before any choice was due."""
        return self._journal.replies[instance][FEATURES].get("kinds")

    def _spread(self, instances: list[Instance], rng: random.Random) -> list[Instance]:
        """Those where a choice matters, one from each class in turn."""
        classes = defaultdict(list)
        for instance in rng.sample(instances, len(instances)):
            if any(self._kinds(instance) or ()):
                classes[instance.problem_class].append(instance)
        return [instance for turn in zip_longest(*classes.values()) for instance in turn if instance]

    def _effective(self, instance: Instance, name: str) -> str:
        """Configurations that differ only in a half with nothing to encode share one run."""
        halves = zip(name.split("_"), self._kinds(instance) or (), strict=True)
        return "_".join(half if is_used else BY_SIZE for half, is_used in halves)

    def _runs(self, instances: list[Instance], names: list[str]) -> list[tuple[Instance, str]]:
        return [(i, self._effective(i, name)) for i in instances if self._kinds(i) for name in names]

    def _par10(self, instance: Instance, name: str) -> float:
        """NaN if the run is still to come."""
        if self._kinds(instance):
            if (reply := self._journal.replies[instance].get(self._effective(instance, name))) is None:
                return math.nan
            if reply["outcome"] == "finished" and reply["seconds"] <= self._limits[0]:
                return reply["seconds"]
        return PENALTY * self._limits[0]

    def _complete(self, runner: Runner, stage: str, trials: list[tuple[Instance, str]]) -> None:
        """Run those that the journal lacks. Few are handed out at once, as each holds its file."""
        trials = list(dict.fromkeys(trials))
        due = [trial for trial in reversed(trials) if trial[1] not in self._journal.replies.get(trial[0], ())]
        running: dict[Future[Reply], tuple[Instance, str]] = {}
        while due or running:
            self._show(stage, len(trials) - len(due) - len(running), len(trials))
            for _ in range(min(len(due), 2 * runner.width() + 1 - len(running))):
                instance, name = due.pop()
                path = self._files[instance]
                trial = Trial(path.name, path.read_bytes(), name or None, *self._limits)
                running[runner.submit(trial)] = instance, name
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                self._record(*running.pop(future), future.result())

    def _record(self, instance: Instance, name: str, reply: Reply) -> None:
        if reply["outcome"] == "refused" and name == FEATURES:
            self.refused.append(str(InputError(reply["cause"], self._files[instance], reply["line"])))
        else:
            self._journal.record(instance, name, reply)
            self.new_runs += name != FEATURES
