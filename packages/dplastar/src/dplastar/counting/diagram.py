"""Multi-valued decision diagrams with complement edges, and their conjunction.

A node is a pooled tuple of its children, labelled with its level. A reference is twice its offset, plus 1 for
its complement; the first child is never complemented. TRUE is the empty tuple at offset 0, below all levels.
"""

from dplastar.engine.formula import FALSE, TRUE
from dplastar.native.compiling import routine, struct
from dplastar.native.containers import ITEMS, LENGTH_BITS, LENGTH_MASK, Pool, intern, mix
from dplastar.native.primitives import add, push, resize
from dplastar.native.structs import NONE, Row, Struct, Vector

_BOTTOM = 1 << 36
_SMALLEST_CACHE = 1 << 9


@struct
class Memo(Row):
    left: int
    right: int
    result: int


@struct
class Pair(Row):
    """A conjunction in progress. The children that it has so far lie on the pool's stack."""

    left: int
    right: int
    header: int
    done: int


@struct
class Diagram(Struct):
    nodes: Pool
    cache: Vector[Memo]
    """Direct-mapped, and about as large as the pool."""
    pairs: Vector[Pair]
    work: int


@routine
def _enlarge_cache(diagram: Diagram) -> None:
    size = diagram.cache.size
    resize(diagram.cache, max(2 * size, _SMALLEST_CACHE))
    for index in range(size, diagram.cache.size):
        memo = diagram.cache[index]
        memo.left = NONE
        if size:  # an entry belongs at one of its two copies
            old = diagram.cache[index - size]
            memo.left, memo.right, memo.result = old.left, old.right, old.result


@routine
def start_diagram(diagram: Diagram) -> None:
    intern(diagram.nodes, _BOTTOM << LENGTH_BITS)
    _enlarge_cache(diagram)


@routine
def level_of(diagram: Diagram, reference: int) -> int:
    return diagram.nodes.cells[reference >> 1] >> LENGTH_BITS


@routine
def child(diagram: Diagram, reference: int, value: int) -> int:
    return diagram.nodes.cells[(reference >> 1) + ITEMS + value] ^ (reference & 1)


@routine
def make_node(diagram: Diagram, header: int) -> int:
    """The reduced node whose children lie on the pool's stack, which loses them."""
    stack = diagram.nodes.stack
    start = stack.size - (header & LENGTH_MASK)
    first, differs = stack[start], False
    for index in range(start, stack.size):
        differs |= stack[index] != first
        stack[index] ^= first & 1
    if not differs:
        stack.size = start
        return first
    return 2 * intern(diagram.nodes, header) + (first & 1)


@routine
def _memo(diagram: Diagram, left: int, right: int) -> Memo:
    return diagram.cache[mix(mix(0, left), right) & (diagram.cache.size - 1)]


@routine
def begin_conjunction(diagram: Diagram, left: int, right: int) -> None:
    """Put the conjunction on the pool's stack if it is known, and else start a pair for it."""
    left, right = min(left, right), max(left, right)
    if left == TRUE or left == right:  # noqa: SIM109
        result = right
    elif left == FALSE or left ^ right == 1:
        result = FALSE
    else:
        memo = _memo(diagram, left, right)
        if memo.left != left or memo.right != right:
            header = min(diagram.nodes.cells[left >> 1], diagram.nodes.cells[right >> 1])
            add(diagram.pairs, left=left, right=right, header=header)
            return
        result = memo.result
    push(diagram.nodes.stack, result)


@routine
def finish_conjunction(diagram: Diagram, until: int) -> bool:
    """Work on the open pairs. True once the result is on the pool's stack."""
    pairs, cells = diagram.pairs, diagram.nodes.cells
    while pairs.size:
        if diagram.work >= until:
            return False
        pair = pairs[pairs.size - 1]
        left, right, header, value = pair.left, pair.right, pair.header, pair.done
        diagram.work += 1
        if value < header & LENGTH_MASK:
            pair.done += 1
            left = child(diagram, left, value) if cells[left >> 1] == header else left
            right = child(diagram, right, value) if cells[right >> 1] == header else right
            begin_conjunction(diagram, left, right)
            continue
        result, memo = make_node(diagram, header), _memo(diagram, left, right)
        memo.left, memo.right, memo.result = left, right, result
        push(diagram.nodes.stack, result)
        pairs.size -= 1
        diagram.work += 2
        if diagram.nodes.count > diagram.cache.size:
            _enlarge_cache(diagram)
    return True
