"""Find a solution and then better ones, all in one incremental solver."""

from collections.abc import Sequence

from encsel.encodings.sums import SumEncoder
from encsel.search.cores import CoreSearch
from encsel.search.descent import Descent
from encsel.search.session import Session
from encsel.translate.integers import Term


def search(session: Session, sums: SumEncoder, objective: Sequence[Term]) -> None:
    """Returns when the best solution is proved best, or none is proved to exist.

    Descent finds good solutions and cores find good bounds. They take turns by the work that each has done,
    counted in conflicts rather than seconds, so that a run can be repeated.
    """
    while session.best is None and not session.is_finished:
        session.solve([], conflict_limit=None)
    if session.is_finished:
        return
    strategies: list[CoreSearch | Descent] = [CoreSearch(session)] if len(objective) > 1 else []
    strategies.append(Descent(session, sums, all(integer.size == 2 for _, integer in objective)))
    if len(strategies) > 1:
        strategies[-1].effort.spent = _head_start(session)
    while not session.is_finished:
        min(strategies, key=lambda strategy: strategy.effort.spent).step()


def _head_start(session: Session) -> int:
    """Cores go first, as they often finish before descent's circuit would have paid for itself."""
    return _HEAD_START + _HEAD_START_PER_TERM * len(session.ladders)


_HEAD_START = 2000
_HEAD_START_PER_TERM = 10
