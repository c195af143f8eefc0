"""What is known without asking: items that belong together, items that do not, and their sources."""

from collections import Counter
from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from combicore.arrays import Int32s
from combicore.errors import InputError, LimitError
from combicore.graph import as_pairs
from noisycc.solver.level import SourceBits, components

MAX_SOURCES = 4096
_WORD_BITS = 64


class Constraints:
    """Checked constraints. `groups` numbers the sets of items that must-links tie together."""

    def __init__(
        self,
        n: int,
        must_link: ArrayLike | None = None,
        cannot_link: ArrayLike | None = None,
        sources: Iterable[Hashable] | None = None,
    ) -> None:
        self.must_link = as_pairs([] if must_link is None else must_link, n, "must_link")
        self.cannot_link = as_pairs([] if cannot_link is None else cannot_link, n, "cannot_link")
        self.groups = components(n, self.must_link)
        self.sources: SourceBits = np.zeros((n, 0), np.uint64)
        if sources is not None:
            self.sources = _source_bits(list(sources), self.groups)
        for first, second in self.cannot_link[np.equal(*self.groups[self.cannot_link.T])][:1]:
            raise InputError(f"items {first} and {second} are both must-linked and cannot-linked")

    def __bool__(self) -> bool:
        return bool(self.must_link.size or self.cannot_link.size or self.sources.size)


def _source_bits(sources: list[Hashable], groups: Int32s) -> SourceBits:
    """A bit for each source that several items share. None and NaN stand for no source."""
    if len(sources) != len(groups):
        raise InputError(f"there are {len(groups)} items, but {len(sources)} sources")
    shared = [
        name for name, count in Counter(sources).items() if count > 1 and name is not None and name == name
    ]
    if len(shared) > MAX_SOURCES:
        raise LimitError(f"there are {len(shared):,} sources; the limit is {MAX_SOURCES:,}")
    numbers = {name: number for number, name in enumerate(shared)}
    codes = np.array([numbers.get(name, -1) for name in sources], np.int64)
    items = np.flatnonzero(codes >= 0)
    codes = codes[items]
    _, first, counts = np.unique(codes * len(groups) + groups[items], return_index=True, return_counts=True)
    for item in items[first[counts > 1]][:1]:
        raise InputError(f"item {item} is must-linked to another item from its source, {sources[item]!r}")
    bits = np.zeros((len(groups), -(-len(shared) // _WORD_BITS)), np.uint64)
    bits[items, codes // _WORD_BITS] = np.uint64(1) << (codes % _WORD_BITS).astype(np.uint64)
    return bits
