"""Reading whole arrays of kept terms at once, straight from the machine's cells."""

from collections.abc import Iterator

import numpy as np

from combicore.arrays import Int64s
from dplastar.engine.codes import TAG_BITS, TAG_MASK, Tag
from dplastar.native.containers import ITEMS, LENGTH_BITS, LENGTH_MASK
from dplastar.native.structs import NONE
from dplastar.runtime.session import Session
from dplastar.syntax.terms import CONS, Signature, Value

_INTEGER, _FLOAT, _ATOM, _GROUND, _OPEN = map(int, (Tag.INTEGER, Tag.FLOAT, Tag.ATOM, Tag.GROUND, Tag.OPEN))


def groups(labels: Int64s) -> Iterator[tuple[int, Int64s | slice]]:
    """Each distinct label, with the rows that have it."""
    distinct = dict.fromkeys(labels.tolist())
    for label in distinct:
        yield label, slice(None) if len(distinct) == 1 else np.flatnonzero(labels == label)


class KeptTerms:
    def __init__(self, session: Session) -> None:
        self._symbols, self._pool = session.symbols, session.machine.exchange.kept.cells
        self.tensor, self.cons = self._symbols.functor("tensor", 1), self._symbols.functor(CONS, 2)
        self._cells: Int64s = np.empty(0, np.int64)

    def refresh(self) -> None:
        """Call this after more terms have been kept, which may have moved the cells."""
        self._cells = self._pool.view() if self._pool.size else np.zeros(1, np.int64)

    def functors(self, terms: Int64s) -> Int64s:
        """NONE for a term that is neither an atom nor a compound."""
        tags, payloads = terms & TAG_MASK, terms >> TAG_BITS
        if (tags == _GROUND).all():
            return self._cells[payloads]
        is_compound = (tags == _GROUND) | (tags == _OPEN)
        others = np.where(tags == _ATOM, payloads << LENGTH_BITS, NONE)
        return np.where(is_compound, self._cells[payloads * is_compound], others)

    def signature(self, functor: int) -> Signature:
        return self._symbols.listed[functor >> LENGTH_BITS], functor & LENGTH_MASK

    def argument(self, terms: Int64s, position: int) -> Int64s:
        return self._cells[(terms >> TAG_BITS) + (ITEMS + position)]

    def items(self, term: int) -> list[int]:
        """Of a list."""
        cells, items = self._pool.data, []
        while term & TAG_MASK in (_GROUND, _OPEN) and cells[term >> TAG_BITS] == self.cons:
            item, term = cells[(term >> TAG_BITS) + ITEMS : (term >> TAG_BITS) + ITEMS + 2]
            items.append(item)
        return items

    def decode(self, term: int) -> Value:
        return self._symbols.decode(self._pool.data, term)[0]


def are_numbers(terms: Int64s) -> np.ndarray:
    return (terms & TAG_MASK == _INTEGER) | (terms & TAG_MASK == _FLOAT)


def as_indexes(terms: Int64s) -> Int64s | None:
    """The values of terms, if all are integers."""
    return None if (terms & TAG_MASK).any() else terms >> TAG_BITS
