"""Which events a message is about, best first."""

import numpy as np

from insight_core.memory.recall.index import Index
from insight_core.memory.recall.words import counted_terms, key_terms


def rank(index: Index, text: str, speaker: str, now: float, limit: int) -> list[int]:
    events, postings, living = index.events, index.postings, index.living(now)
    if not living.any():
        return []
    terms, keys = list(counted_terms(text)), key_terms(text)
    scores, is_keyed = np.zeros(len(events)), np.zeros(len(events), bool)
    damping = 0.5 + 0.5 * events["length"] / max(1, events["length"].mean())
    for term, span in zip(terms, postings.spans(terms), strict=True):
        rows, counts = postings.rows[span], postings.counts[span]
        scores[rows] += np.log1p(len(events) / (len(rows) + 0.5)) * counts / (counts + damping[rows])
        is_keyed[rows] |= term in keys
    scores *= living * is_keyed * np.where(events["subject"] == hash(speaker), 2, 1)
    found = np.flatnonzero(scores)
    return index.ids[found[np.argsort(-scores[found])[:limit]]].tolist()
