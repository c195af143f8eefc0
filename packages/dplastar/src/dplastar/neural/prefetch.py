"""Running networks on a whole batch before its searches, for the inputs that searches keep asking about."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from combicore.arrays import Floats, Int64s
from dplastar.runtime.session import Session
from dplastar.runtime.weights import supply_weights
from dplastar.syntax.terms import Value


class Prefetched:
    """The probabilities of some variables, known by their keys, with a row for each example."""

    def __init__(self, keys: Sequence[Value], rows: Floats) -> None:
        self._keys, self._rows = keys, rows
        self._placed: Int64s = np.empty(0, np.int64)
        self._memo: Any = None

    def supply(self, session: Session, example: int) -> None:
        if self._memo is not session.memo:  # the machine has dropped its terms since
            self._memo = session.memo
            self._placed = np.array([session.goal(key).term for key in self._keys], np.int64)
        supply_weights(session, self._placed, self._rows[example])
