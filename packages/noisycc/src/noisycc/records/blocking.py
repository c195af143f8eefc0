"""Blocking: the few pairs of records that are alike enough to be worth a question.

Records are TF-IDF vectors of character trigrams, which survive typing errors and reordered words. Each
record looks up its rarest trigrams in an inverted index until a fixed amount of work is done, and scores
the best finds exactly, so the time is linear in the number of records.
"""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from combicore.arrays import Float32s, Floats, Int32s, Int64s, as_count
from combicore.errors import InputError
from combicore.jit import kernel
from noisycc.constraints import Constraints
from noisycc.pair_index import PairIndex
from noisycc.solver.level import SourceBits
from noisycc.solver.moves import share_source

_POSTINGS_PER_RECORD = 5000
_FINDS_PER_NEIGHBOUR = 3
_RECORDS_PER_CALL = 5000  # Ctrl-C is noticed between calls
_CODE_POINT_BITS = 21
_ACCENTS = re.compile("[\u0300-\u036f]")
_PUNCTUATION = re.compile(r"[\W_]+")


class Candidates(NamedTuple):
    pairs: Int32s
    scores: Floats


class _Rows(NamedTuple):
    offsets: Int64s
    columns: Int32s
    values: Float32s


def block(
    texts: Iterable[str],
    neighbours: int = 20,
    min_score: float = 0.15,
    sources: Iterable[Hashable] | None = None,
) -> Candidates:
    """Pair each text with up to `neighbours` from other sources whose cosine is `min_score` or more."""
    neighbours = as_count(neighbours, "neighbours", 1, 10_000)
    vectors = _trigram_vectors(list(texts))
    count = vectors.shape[0]
    bits, records, postings = (
        Constraints(count, sources=sources).sources,
        _rows(vectors),
        _rows(vectors.T.tocsr()),
    )
    partners, scores = np.zeros((count, neighbours), np.int32), np.zeros((count, neighbours), np.float32)
    for start in range(0, count, _RECORDS_PER_CALL):
        _find_neighbours(
            records, postings, bits, start, min(start + _RECORDS_PER_CALL, count), partners, scores
        )
    items, ranks = np.nonzero((scores >= min_score) & (scores > 0))
    index = PairIndex()
    numbers = index.add(np.column_stack((items, partners[items, ranks])))
    pair_scores = np.zeros(len(index))
    pair_scores[numbers] = np.minimum(scores[items, ranks], 1).round(4)
    return Candidates(index.pairs.copy(), pair_scores)


def _trigram_vectors(texts: list[str]) -> sparse.csr_array:
    """Rows of unit length, with columns in order of rarity."""
    if not all(isinstance(text, str) for text in texts):
        raise InputError('texts must be strings; give "" for one that is missing')
    plain = [
        _PUNCTUATION.sub(" ", _ACCENTS.sub("", unicodedata.normalize("NFKD", f" {text} ").casefold()))
        for text in texts
    ]
    codes = np.frombuffer("".join(plain).encode("utf-32-le"), np.uint32).astype(np.int64)
    owners = np.repeat(np.arange(len(plain), dtype=np.int32), [len(text) for text in plain])
    inside = owners[:-2] == owners[2:]
    trigrams = (codes[:-2] << 2 * _CODE_POINT_BITS | codes[1:-1] << _CODE_POINT_BITS | codes[2:])[inside]
    distinct, columns = np.unique(trigrams, return_inverse=True)
    vectors = sparse.csr_array(
        (np.ones(len(columns), np.float32), (owners[2:][inside], columns)), (len(plain), len(distinct))
    )
    frequencies = np.bincount(vectors.indices, minlength=len(distinct))
    vectors.data = (1 + np.log(vectors.data)) * np.log1p(len(plain) / frequencies[vectors.indices])
    vectors.data /= np.repeat(np.sqrt(vectors.power(2).sum(axis=1)), np.diff(vectors.indptr))
    return vectors[:, np.argsort(frequencies, kind="stable")].sorted_indices()


def _rows(matrix: sparse.csr_array) -> _Rows:
    return _Rows(
        matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data.astype(np.float32)
    )


@kernel
def _find_neighbours(
    records: _Rows,
    postings: _Rows,
    sources: SourceBits,
    start: int,
    end: int,
    partners: Int32s,
    scores: Float32s,
) -> None:
    """Fill the rows from `start` to `end` of `partners` and `scores`, best first."""
    overlap, dense = np.zeros(len(partners), np.float32), np.zeros(len(postings.offsets), np.float32)
    touched = np.empty(_POSTINGS_PER_RECORD, np.int32)
    finds = np.empty(_FINDS_PER_NEIGHBOUR * partners.shape[1], np.int32)
    for record in range(start, end):
        entries = range(records.offsets[record], records.offsets[record + 1])
        work = num_touched = 0
        for entry in entries:
            trigram = records.columns[entry]
            dense[trigram] = records.values[entry]
            first, length = (
                postings.offsets[trigram],
                postings.offsets[trigram + 1] - postings.offsets[trigram],
            )
            taken = min(length, _POSTINGS_PER_RECORD - work)
            first += record % (
                length - taken + 1
            )  # so that the records of a long list do not all meet the same few
            work += taken
            for posting in range(first, first + taken):
                other = postings.columns[posting]
                touched[num_touched] = other
                num_touched += overlap[other] == 0
                overlap[other] += records.values[entry] * postings.values[posting]
        overlaps = np.zeros(len(finds), np.float32)
        for other in touched[:num_touched]:
            if (
                overlap[other] > overlaps[-1]
                and other != record
                and not share_source(sources, record, sources, other)
            ):
                _keep_best(finds, overlaps, other, overlap[other])
            overlap[other] = 0
        for other in finds[: np.count_nonzero(overlaps)]:
            cosine = np.float32(0)
            for entry in range(records.offsets[other], records.offsets[other + 1]):
                cosine += dense[records.columns[entry]] * records.values[entry]
            if cosine > scores[record, -1]:
                _keep_best(partners[record], scores[record], other, cosine)
        for entry in entries:
            dense[records.columns[entry]] = 0


@kernel
def _keep_best(items: Int32s, scores: Float32s, item: int, score: np.float32) -> None:
    """Insert into lists that fall by score, dropping the last."""
    place = len(scores) - 1
    while place and scores[place - 1] < score:
        items[place], scores[place] = items[place - 1], scores[place - 1]
        place -= 1
    items[place], scores[place] = item, score
