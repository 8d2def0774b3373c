"""How much vocabulary each message shares with each of its slots."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from insight_core.threads.arrays import SLOTS, WINDOW, Floats, Ints, slot_rows

RARITY_BUCKETS = 1 << 16
_ROW_BITS = 24


@dataclass(frozen=True, slots=True)
class Overlap:
    """Each array is (message, slot)."""

    rare: Floats  # shared terms, weighted by how rare they are in chat at large
    local: Floats  # the same, split among all the slots that hold the term
    cosine: Floats


def measure_rarity(documents: Iterable[Ints]) -> Floats:
    """Inverse document frequency from 0 to 1, by checksum bucket: the table holds no text."""
    counts = np.bincount(np.concatenate(list(documents)) % RARITY_BUCKETS, minlength=RARITY_BUCKETS)
    commonness = np.log1p(counts / 20)
    return np.asarray(1 - commonness / commonness.max(), dtype=np.float32)


def find_overlap(terms: Sequence[Ints], rarity: Floats) -> Overlap:
    """Compare terms[WINDOW:] with their slots, at a cost that follows the number of matches."""
    count = len(terms) - WINDOW
    rows = np.repeat(np.arange(len(terms)), [len(found) for found in terms])
    # In this order, the earlier uses of a term lie just before each use of it.
    keys = np.sort(np.concatenate(terms) << _ROW_BITS | rows)
    rows = keys & ((1 << _ROW_BITS) - 1)
    weights: Floats = np.square(rarity[(keys >> _ROW_BITS) % RARITY_BUCKETS])

    uses = np.flatnonzero(rows >= WINDOW)
    matches = uses - np.searchsorted(keys, keys[uses] - WINDOW)
    later = np.repeat(uses, matches)
    earlier = later - (np.repeat(np.cumsum(matches), matches) - np.arange(len(later)))
    cells = (rows[later] - WINDOW) * SLOTS + rows[later] - rows[earlier]

    def total(values: Floats) -> Floats:
        return np.bincount(cells, values, count * SLOTS).reshape(count, SLOTS).astype(np.float32)

    rare = total(weights[later])
    norms = np.sqrt(np.bincount(rows, weights, len(terms)) + 0.1).astype(np.float32)[slot_rows(count)]
    return Overlap(
        rare=rare,
        local=total(np.divide(weights[later], np.repeat(matches, matches), dtype=np.float32)),
        cosine=rare / (norms * norms[:, :1]),
    )
