"""One line of a benchmark's table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from benchkit.timing import Timing


@dataclass(frozen=True)
class Row:
    """Our figure for one case, beside that of a peer or a stated baseline."""

    case: str
    unit: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    higher_is_better: bool = False
    target: str = ""
    peak_mb: float | None = None
    peer_peak_mb: float | None = None
    note: str = ""

    @property
    def ratio(self) -> float | None:
        """How many times better our figure is. Below 1, we lose."""
        if not self.ours or not self.theirs:
            return None
        return self.ours / self.theirs if self.higher_is_better else self.theirs / self.ours


def race(
    case: str, ours: Timing, peer: str, theirs: Timing, agree: Callable[[Any, Any], bool], target: str = ""
) -> Row:
    """The row for two timings of the same job. Stops the benchmark if their answers differ."""
    late = [f"{name} hit the time limit" for name, run in (("ours", ours), (peer, theirs)) if run.timed_out]
    if not late and not agree(ours.result, theirs.result):
        raise AssertionError(f"{case}: our answer differs from {peer}'s")
    return Row(
        case,
        "s",
        ours.seconds,
        peer,
        theirs.seconds,
        target=target,
        peak_mb=ours.peak_mb,
        peer_peak_mb=theirs.peak_mb,
        note="; ".join(late),
    )
