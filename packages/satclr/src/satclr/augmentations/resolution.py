"""The resolution rule, which variable elimination and added resolvents share."""

from numpy import uint64 as unsigned  # an unsigned index needs no test for wrapping around

from combicore.arrays import Bools, Int32s
from combicore.jit import kernel
from satclr.clause_set import NONE


@kernel(inline="always")
def set_marks(marked: Bools, literals: Int32s, start: int, end: int, value: bool) -> None:
    for position in range(unsigned(start), unsigned(end)):
        marked[unsigned(literals[position])] = value


@kernel(inline="always")
def write_resolvent(
    literals: Int32s,
    first: tuple[int, int],
    second: tuple[int, int],
    pivot: int,
    in_first: Bools,
    output: Int32s,
    end: int,
) -> int:
    """Resolve two spans of `literals` into `output` from `end`. Returns the new end, or NONE for a tautology.

    The first clause holds `pivot` and the second its negation. `in_first` marks the first one's literals.
    """
    tautology = False
    for position in range(unsigned(second[0]), unsigned(second[1])):
        literal = literals[position]
        is_other = literal != pivot ^ 1
        tautology |= is_other & in_first[unsigned(literal ^ 1)]
        output[unsigned(end)] = literal
        end += is_other & (not in_first[unsigned(literal)])
    if not tautology:
        for position in range(unsigned(first[0]), unsigned(first[1])):
            output[unsigned(end)] = literals[position]
            end += literals[position] != pivot
    return NONE if tautology else end
