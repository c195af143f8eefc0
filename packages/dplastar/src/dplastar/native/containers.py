"""A hash map, a binary heap and a pool of unique tuples, for kernels."""

from dplastar.native.compiling import routine, struct
from dplastar.native.primitives import add, push, resize, wrapping_product
from dplastar.native.structs import NONE, Row, Struct, Vector

_MULTIPLIER = 0x2545F4914F6CDD1D
_FIRST_CAPACITY = 256
LENGTH_BITS = 24
LENGTH_MASK = (1 << LENGTH_BITS) - 1
HEADER, CHAIN, ITEMS = range(3)
"""The cells of a pooled tuple: `label << LENGTH_BITS | length`, the next one in its bucket, its items."""


@routine
def mix(state: int, value: int) -> int:
    product = wrapping_product(state ^ value, _MULTIPLIER)
    return product ^ (product >> 32)


@routine
def fill(vector: Vector[int], size: int, value: int) -> None:
    resize(vector, size)
    for index in range(size):
        vector[index] = value


@struct
class Slot(Row):
    first: int
    second: int
    value: int


@struct
class PairMap(Struct):
    """From two integers to one, by linear probing. A slot whose value is NONE is empty."""

    slots: Vector[Slot]
    capacity: int
    count: int


@routine
def _slot_for(pairs: PairMap, first: int, second: int) -> Slot:
    mask = pairs.capacity - 1
    index = mix(mix(0, first), second) & mask
    while True:
        slot = pairs.slots[index]
        if slot.value == NONE or (slot.first == first and slot.second == second):
            return slot
        index = (index + 1) & mask


@routine
def lookup(pairs: PairMap, first: int, second: int) -> int:
    return _slot_for(pairs, first, second).value if pairs.count else NONE


@routine
def _enlarge(pairs: PairMap) -> None:
    slots = pairs.slots
    before = pairs.capacity
    capacity = pairs.capacity = max(2 * before, _FIRST_CAPACITY)
    resize(slots, capacity)
    for index in range(before):  # park the entries past the end of the new table
        if slots[index].value != NONE:
            add(slots, first=slots[index].first, second=slots[index].second, value=slots[index].value)
    for index in range(capacity):
        slots[index].value = NONE
    for index in range(capacity, slots.size):
        parked = slots[index]
        slot = _slot_for(pairs, parked.first, parked.second)
        slot.first, slot.second, slot.value = parked.first, parked.second, parked.value
    slots.size = capacity


@routine
def insert(pairs: PairMap, first: int, second: int, value: int) -> None:
    if 2 * pairs.count >= pairs.capacity:
        _enlarge(pairs)
    slot = _slot_for(pairs, first, second)
    pairs.count += slot.value == NONE
    slot.first, slot.second, slot.value = first, second, value


@routine
def clear(pairs: PairMap) -> None:
    pairs.slots.size = pairs.capacity = pairs.count = 0


@struct
class Ranked(Row):
    rank: float
    item: int


@routine
def enqueue(heap: Vector[Ranked], rank: float, item: int) -> None:
    index = add(heap)
    while index and rank <= heap[(index - 1) >> 1].rank:  # among equals, the newest goes first
        parent = (index - 1) >> 1
        heap[index].rank, heap[index].item = heap[parent].rank, heap[parent].item
        index = parent
    heap[index].rank, heap[index].item = rank, item


@routine
def dequeue(heap: Vector[Ranked]) -> int:
    """Remove the item with the lowest rank."""
    best, last = heap[0].item, heap.size - 1
    rank, index = heap[last].rank, 0
    while 2 * index + 1 < last:
        child = 2 * index + 1
        child += heap[child + 1].rank < heap[child].rank
        if rank <= heap[child].rank:
            break
        heap[index].rank, heap[index].item = heap[child].rank, heap[child].item
        index = child
    heap[index].rank, heap[index].item = rank, heap[last].item
    heap.size = last
    return best


@struct
class Pool(Struct):
    """Labelled tuples of integers, each stored once, so that equal tuples have equal offsets."""

    cells: Vector[int]
    buckets: Vector[int]
    """Chains of tuples, newest first."""
    count: int
    stack: Vector[int]
    """The items of tuples under construction."""


@routine
def _bucket(pool: Pool, header: int, items: Vector[int], start: int) -> int:
    state = mix(0, header)
    for index in range(start, start + (header & LENGTH_MASK)):
        state = mix(state, items[index])
    return state & (pool.buckets.size - 1)


@routine
def _rechain(pool: Pool) -> None:
    fill(pool.buckets, max(4 * pool.buckets.size, _FIRST_CAPACITY), NONE)
    offset = 0
    while offset < pool.cells.size:
        header = pool.cells[offset]
        bucket = _bucket(pool, header, pool.cells, offset + ITEMS)
        pool.cells[offset + CHAIN] = pool.buckets[bucket]
        pool.buckets[bucket] = offset
        offset += ITEMS + (header & LENGTH_MASK)


@routine
def intern(pool: Pool, header: int) -> int:
    """Take a tuple's items off the stack and return its offset."""
    if pool.count >= pool.buckets.size:
        _rechain(pool)
    cells, stack, length = pool.cells, pool.stack, header & LENGTH_MASK
    start = stack.size - length
    bucket = _bucket(pool, header, stack, start)
    offset = pool.buckets[bucket]
    while offset != NONE:
        if cells[offset] == header:
            same = 0
            while same < length and cells[offset + ITEMS + same] == stack[start + same]:
                same += 1
            if same == length:
                stack.size = start
                return offset
        offset = cells[offset + CHAIN]
    offset = cells.size
    push(cells, header)
    push(cells, pool.buckets[bucket])
    for index in range(start, stack.size):
        push(cells, stack[index])
    pool.buckets[bucket] = offset
    pool.count += 1
    stack.size = start
    return offset


@routine
def truncate(pool: Pool, size: int) -> None:
    """Forget the tuples that came after the pool had `size` cells."""
    offset = size
    while offset < pool.cells.size:
        header = pool.cells[offset]
        bucket = _bucket(pool, header, pool.cells, offset + ITEMS)
        while pool.buckets[bucket] >= size:
            pool.buckets[bucket] = pool.cells[pool.buckets[bucket] + CHAIN]
        pool.count -= 1
        offset += ITEMS + (header & LENGTH_MASK)
    pool.cells.size = size
    pool.stack.size = 0
