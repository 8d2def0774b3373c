"""Links between related events. They are derived when asked for, so none outlives what it joins."""

import numpy as np

from insight_core.memory.recall.index import Floats, Index, Ints, Mask

# The share of an event's score that goes to those so many steps later. An answer follows its question.
_NEIGHBOURS = {1: 0.4, -1: 0.2, 2: 0.25, -2: 0.15}
_CONVERSATION_GAP = 1800
_DIALOGUE = 6
_SEEDS = 3
_LIKENESS_WEIGHT = 0.3
_MIN_LIKENESS = 0.1
_SAME_TOPIC = 0.5
_RARE = 200  # events with a term


def best_rows(index: Index, scores: Floats, limit: int) -> Ints:
    """Those with a score, best first and newest among equals."""
    rows = np.flatnonzero(scores > 0)
    if len(rows) > limit > 0:
        rows = rows[scores[rows] >= np.partition(scores[rows], -limit)[-limit]]
    return rows[np.lexsort((-index.events["time"][rows], -scores[rows]))[:limit]]


def from_conversation(index: Index, scores: Floats, is_touched: Mask) -> Floats:
    """What each event gains from its neighbours in time."""
    order = index.timeline
    times, places = index.events["time"][order], index.events["place"][order]
    # A few events stamped alike may only be dated by the day, and many only stored together.
    _, stamps, crowds = np.unique(times, return_inverse=True, return_counts=True)
    is_in_dialogue = is_touched[order] & (crowds[stamps] >= _DIALOGUE)
    scores, gains = scores[order], np.zeros(len(order))
    for steps, share in _NEIGHBOURS.items():
        earlier, later = slice(None, -abs(steps)), slice(abs(steps), None)
        source, target = (earlier, later) if steps > 0 else (later, earlier)
        gap = times[later] - times[earlier]
        is_linked = (
            (places[later] == places[earlier])
            & (gap <= _CONVERSATION_GAP)
            & ((gap >= 1) | is_in_dialogue[target])
        )
        gains[target] += share * scores[source] * is_linked
    by_row = np.empty_like(gains)
    by_row[order] = gains
    return by_row


def from_likeness(index: Index, scores: Floats) -> Floats:
    """What each event gains from sharing a topic or rare terms with one of the best."""
    postings, topics, gains = index.postings, index.events["topic"], np.zeros(len(scores))
    lengths = np.maximum(1, index.events["length"])
    for seed in best_rows(index, scores, _SEEDS):
        terms = postings.terms[postings.rows == seed]
        weights, sizes = index.rarity(terms) ** 2, postings.events_with(terms)
        is_rare = sizes <= _RARE
        rows = postings.of_terms(terms[is_rare]).rows
        shared = np.bincount(rows, (weights / weights.sum())[is_rare].repeat(sizes[is_rare]), len(scores))
        likeness = shared * np.sqrt(lengths[seed] / lengths)
        if topics[seed]:
            likeness = np.maximum(likeness, _SAME_TOPIC * (topics == topics[seed]))
        likeness[seed] = 0
        gains += _LIKENESS_WEIGHT * scores[seed] * likeness * ((likeness >= _MIN_LIKENESS) | (scores > 0))
    return gains
