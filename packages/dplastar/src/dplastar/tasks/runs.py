"""What the four tasks share: the length of a run, its stages and its report."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from dplastar.neural.model import Model
from dplastar.training.checkpoint import History
from dplastar.training.fit import Loader, Stage, fit, one_cycle


@dataclass(frozen=True)
class Run:
    seconds: float = 60.0
    epochs: float | None = None
    """If set, it decides the length in place of `seconds`, and a seed repeats the run."""
    seed: int = 0
    checkpoint: Path | None = None

    def stage(self, batches: Loader, share: float, peak_rate: float, exact: bool = False) -> Stage:
        """A stage that gets a share of the run, and one cycle of the learning rate."""
        epochs, seconds = (None, self.seconds * share) if self.epochs is None else (self.epochs * share, None)
        return Stage(batches, epochs, seconds, one_cycle(peak_rate), exact)

    def fit(self, model: Model, stages: Sequence[Stage], task: object) -> History:
        return fit(model, stages, checkpoint=self.checkpoint, settings=f"{task!r}, seed {self.seed}")


class Report(NamedTuple):
    model: Model
    history: History
    scores: dict[str, float]
    """Shares from 0 to 1, on the test set. The first is `test_accuracy`."""

    def summary(self) -> dict[str, Any]:
        epochs = self.history.epochs
        totals = {name: sum(getattr(epoch, name) for epoch in epochs) for name in _TOTALS}
        return self.scores | totals | {"interrupted": self.history.interrupted}


_TOTALS = "steps", "queries", "unproved", "seconds"


def program_text(name: str) -> str:
    return (files("dplastar.tasks") / f"{name}.pl").read_text("utf-8")
