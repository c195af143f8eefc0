"""From doubts to a batch: how many questions each doubt gets, and which pairs they are."""

import numpy as np

from combicore.arrays import Bytes, Float32s, Floats, Int32s
from combicore.jit import kernel
from noisycc.entities.doubts import Doubts
from noisycc.entities.survey import Layout, Survey
from noisycc.pair_index import ABSENT, PairIndex, slot_of

_MAX_QUESTIONS_PER_DOUBT = 8
_PROBES = 32
# A prime above any number of items, so that its multiples visit every pair between two spans.
_STRIDE = 2_147_483_659


def choose_questions(
    survey: Survey,
    layout: Layout,
    doubts: Doubts,
    index: PairIndex,
    size: int,
    rng: np.random.Generator,
) -> Int32s:
    """Up to `size` pairs. Each further question on a doubt is less urgent, as if the last had helped."""
    step = (survey.yes_weight - survey.no_weight) / 2
    urgency = doubts.urgency[: doubts.filled[0]]
    rows = _top(urgency, size)
    ladders = urgency[rows, None] - np.float32(step) * np.arange(_MAX_QUESTIONS_PER_DOUBT, dtype=np.float32)
    chosen = _top(ladders.ravel(), size)
    chosen = chosen[ladders.ravel()[chosen] > doubts.min_urgency]
    counts = np.bincount(chosen // _MAX_QUESTIONS_PER_DOUBT, minlength=len(rows)).astype(np.int32)
    spans = doubts.spans[rows]
    return _pick_pairs(survey, layout, index.slots, index.pairs, spans, counts, rng.random(len(rows)))


def _top(values: Float32s, count: int) -> Int32s:
    """The places of the `count` largest values, in rising order. Ties go to the earlier."""
    if len(values) <= count:
        return np.arange(len(values), dtype=np.int32)
    threshold = np.partition(values, -count)[-count]
    keep = values > threshold
    keep[np.flatnonzero(values == threshold)[: count - np.count_nonzero(keep)]] = True
    return np.flatnonzero(keep).astype(np.int32)


@kernel
def _pick_pairs(
    survey: Survey, layout: Layout, slots: Int32s, known: Int32s, spans: Int32s, counts: Int32s, luck: Floats
) -> Int32s:
    """For each doubt: new pairs between its spans while there are any, then the known ones of most worth."""
    pairs, size = np.empty((counts.sum(), 2), np.int32), 0
    planned = np.zeros(len(known), np.uint8)
    for row in range(len(spans)):
        start, end, other_start, other_end = spans[row, 0], spans[row, 1], spans[row, 2], spans[row, 3]
        if end - start > other_end - other_start:
            start, end, other_start, other_end = other_start, other_end, start, end
        goal = size + counts[row]
        cells = (end - start) * (other_end - other_start)
        for probe in range(min(cells, _PROBES) if survey.may_ask_any else 0):
            cell = (int(luck[row] * cells) + probe * _STRIDE) % cells
            item = layout.items[start + cell % (end - start)]
            other = layout.items[other_start + cell // (end - start)]
            if size < goal and item != other and slots[slot_of(slots, known, item, other)] == ABSENT:
                pairs[size, 0], pairs[size, 1] = item, other
                size += 1
        while size < goal:
            pair = _best_known_pair(survey, layout, layout.items[start:end], other_start, other_end, planned)
            if pair == ABSENT:
                break
            planned[pair] = min(planned[pair] + 1, 255)
            pairs[size, 0], pairs[size, 1] = known[pair, 0], known[pair, 1]
            size += 1
    return pairs[:size]


@kernel
def _best_known_pair(
    survey: Survey, layout: Layout, items: Int32s, start: int, end: int, planned: Bytes
) -> int:
    """The pair of most worth from `items` into a span. Ties go to the least planned, then the likeliest."""
    level = survey.level
    best, best_merit = ABSENT, 0.0
    for item in items:
        for slot in range(level.offsets[item], level.offsets[item + 1]):
            if start <= layout.places[level.neighbours[slot]] < end:
                pair = survey.edges[slot]
                merit = survey.worth[slot] * (1 + survey.priors[slot] / 100) / (1 + 4.0 * planned[pair])
                if merit > best_merit:
                    best, best_merit = pair, merit
    return best
