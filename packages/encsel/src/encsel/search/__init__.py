"""Find a solution and then better ones, all in one incremental solver."""

from collections.abc import Iterator, Sequence

from encsel.encodings.formula import TooLarge
from encsel.encodings.normal_form import reach
from encsel.encodings.sums import SumEncoder
from encsel.search.cores import CoreSearch
from encsel.search.descent import Descent
from encsel.search.session import Session
from encsel.translate.integers import Term

# Cores go first, as they often finish before descent's circuit would have paid for itself. In conflicts:
_HEAD_START = 2000
_HEAD_START_PER_TERM = 10


def search(session: Session, sums: SumEncoder, objective: Sequence[Term]) -> Iterator[None]:
    """Ends when the best solution is proved best, or none is proved to exist.

    It pauses when descent stalls at less than half the cost of the last pause.
    Descent finds good solutions and cores find good bounds. They take turns by the work that each has done,
    counted in conflicts rather than seconds, so that a run can be repeated.
    """
    while session.best is None and not session.is_finished:
        session.solve([], conflict_limit=None)
    descent = Descent(session, sums, all(integer.size == 2 for _, integer in objective))
    strategies: list[CoreSearch | Descent] = [descent]
    if len(objective) > 1:
        descent.effort.spent = _HEAD_START + _HEAD_START_PER_TERM * len(session.ladders)
        strategies.append(CoreSearch(session))
    milestone = reach(session.ladders)
    while not session.is_finished:
        if descent.has_stalled and 2 * session.best_cost < milestone:
            milestone = session.best_cost
            yield
        strategy = min(strategies, key=lambda strategy: strategy.effort.spent)
        try:
            strategy.step()
        except TooLarge:
            strategies.remove(strategy)  # the other one can still finish alone
            if not strategies:
                raise
