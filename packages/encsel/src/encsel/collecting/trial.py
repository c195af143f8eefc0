"""The child process that makes timed runs: a JSON request on each line in, a JSON reply on each line out."""

import gc
import json
import math
import random
import sys
import threading
import time
from pathlib import Path
from typing import Any

import psutil

from combicore.csp.model import Model
from combicore.errors import CombiError, LimitError
from encsel.encodings.configuration import NAMES, Configuration
from encsel.features.aggregates import Features
from encsel.features.sets import PARTS, computed
from encsel.limits import Limits
from encsel.pipeline import Run, solve
from encsel.readers import read_model
from encsel.search.incumbent import Incumbent
from encsel.selection.explanation import survey_of
from encsel.selection.policy import Policy

_MAX_LEFTOVER_BYTES = 2**28  # memory that one run leaves behind would count against the next


def _survey(path: Path, limits: Limits) -> dict[str, Any]:
    with limits.enforced():
        survey = survey_of(read_model(path, limits), limits)
        features: Features = {}
        seconds = {}
        for part in PARTS:
            start = time.perf_counter()
            features |= computed(survey, [part])
            seconds[part] = round(time.perf_counter() - start, 6)
        rounded = {
            name: None if math.isnan(value) else float(f"{value:.7g}") for name, value in features.items()
        }
        return {"outcome": "finished", "kinds": survey.kinds, "features": rounded, "seconds": seconds}
    return {"outcome": limits.reason}


def _run(path: Path, configuration: str, limits: Limits) -> dict[str, Any]:
    """As a selector's choice runs, but without branch and bound, which would hide the encoding."""
    run = Run(Policy(Configuration.parse(configuration, is_binding=False)), 0, 1, limits)
    with limits.enforced():
        run.search(Incumbent(read_model(path, limits)))
    result = run.result()
    answer = {"seconds": round(limits.elapsed, 4), "status": result.status, "objective": result.objective}
    return {"outcome": result.stopped_by or "finished", **answer}


def _reply(
    path: str, configuration: str | None, time_limit: float, memory_limit: float | None
) -> dict[str, Any]:
    limits = Limits(time_limit, memory_limit)
    try:
        return (
            _survey(Path(path), limits) if configuration is None else _run(Path(path), configuration, limits)
        )
    except LimitError:
        return {"outcome": "memory"}
    except CombiError as error:
        return {"outcome": "refused", "cause": error.cause, "line": error.line}


def load_kernels() -> None:
    model, rng = Model(), random.Random(0)
    items, level = [model.bool_var() for _ in range(12)], model.int_var(0, 9)
    model.add(items[0] + items[1] <= 1, level <= model.int_var(0, 9) - 2)
    model.add(sum((rng.randint(2, 30) * item for item in items), level) <= 80)
    model.maximize(sum((rng.randint(2, 30) * item for item in items), level))
    for name in NAMES:
        solve(model, encoding=name)


def serve() -> None:
    load_kernels()
    gc.freeze()
    at_rest = psutil.Process().memory_info().rss
    print("{}", flush=True)
    for line in sys.stdin:
        reply = _reply(**json.loads(line))
        gc.collect()
        for thread in threading.enumerate()[1:]:
            thread.join(1)  # a solver is freed in the background, which would slow the next run
        is_spent = psutil.Process().memory_info().rss > at_rest + _MAX_LEFTOVER_BYTES
        print(json.dumps(reply | {"is_spent": is_spent}), flush=True)


if __name__ == "__main__":
    serve()
