"""Which events a message is about, best first."""

from dataclasses import dataclass

import numpy as np

from insight_core.memory.recall.index import Floats, Index, Ints, Mask, Vectors, hashes
from insight_core.memory.recall.links import best_rows, from_conversation, from_likeness
from insight_core.memory.recall.words import (
    asks_about_the_past,
    counted_terms,
    key_terms,
    months_named,
    weight,
)

_SATURATION, _LENGTH_DAMPING = 0.9, 0.3  # BM25's k1 and b
_REPEAT_POWER = 0.75
# One shared key term counts only among few: in a long message it is likely to be chance.
_FEW_KEYS, _FEW_KEYS_IN_A_QUESTION = 6, 12
_MEANING_WEIGHT = 0.8
_MEANING_RANGE = 0.4  # an event this much less similar than the nearest gets nothing for its meaning
_SPEAKER_WEIGHT = 1.5
_MONTH_WEIGHT = 2.0


@dataclass(frozen=True, slots=True)
class Meaning:
    vector: Vectors
    min_similarity: float


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    speaker: str
    meaning: Meaning | None = None
    is_keywords: bool = False  # guesses, of which any one may be right


@dataclass(frozen=True, slots=True)
class _Evidence:
    scores: Floats  # from 0 to 1
    singles_out: Mask
    is_convincing: bool


def rank(index: Index, query: Query, now: float, limit: int) -> list[int]:
    """The ids of living events, or none if the message is about none of them."""
    living = index.living(now)
    if not living.any():
        return []
    evidence = _by_terms(index, query, living)
    if query.meaning and len(query.meaning.vector) == index.vectors.shape[1]:
        near = _by_meaning(index, query.meaning, living)
        evidence = _Evidence(
            evidence.scores + _MEANING_WEIGHT * near.scores,
            evidence.singles_out | near.singles_out,
            evidence.is_convincing or near.is_convincing,
        )
    if not evidence.is_convincing:
        return []
    direct = evidence.scores * evidence.singles_out
    linked = from_conversation(index, direct, evidence.scores > 0) + from_likeness(index, direct)
    scores = (evidence.scores * (evidence.singles_out | (linked > 0)) + linked) * living
    scores *= _preference(index, query)
    # What the message itself points to comes before anything that is only linked to it.
    scores[np.argmax(scores * evidence.singles_out)] = np.inf
    return list(map(int, index.ids[best_rows(index, scores, limit)]))


def _preference(index: Index, query: Query) -> Floats:
    """For the speaker's own events, and those of a month that the message names."""
    preference: Floats = np.where(index.events["subject"] == hash(query.speaker), _SPEAKER_WEIGHT, 1)
    if months := months_named(query.text):
        month = index.events["time"].astype("datetime64[s]").astype("datetime64[M]").astype(int) % 12
        preference *= np.where(np.isin(month, months), _MONTH_WEIGHT, 1)
    return preference


def _by_terms(index: Index, query: Query, living: Mask) -> _Evidence:
    terms, keys = counted_terms(query.text), key_terms(query.text)
    hashed, lengths = hashes(terms), index.events["length"]
    weights = index.rarity(hashed) * [weight(term) * count**_REPEAT_POWER for term, count in terms.items()]
    found = index.postings.of_terms(hashed)
    damping = _SATURATION * (1 - _LENGTH_DAMPING + _LENGTH_DAMPING * lengths / max(1, lengths.mean()))
    gains = (
        weights.repeat(index.postings.events_with(hashed))
        * found.counts
        / (found.counts + damping[found.rows])
    )
    scores = np.bincount(found.rows, gains, len(living)) * living
    shared_keys: Ints = (
        np.bincount(index.postings.of_terms(hashes(keys)).rows, minlength=len(living)) * living
    )
    few = _FEW_KEYS_IN_A_QUESTION if asks_about_the_past(query.text) else _FEW_KEYS
    needed = 1 if query.is_keywords or len(keys) <= few else 2
    return _Evidence(scores / (scores.max() or 1), shared_keys > 0, bool(shared_keys.max() >= needed))


def _by_meaning(index: Index, meaning: Meaning, living: Mask) -> _Evidence:
    similarity = (index.vectors @ meaning.vector).astype(np.float64)
    known = living & index.events["is_embedded"]
    nearest = similarity.max(where=known, initial=0)
    scores = np.maximum(0, 1 - (nearest - similarity) / _MEANING_RANGE) * known
    is_near = known & (similarity >= meaning.min_similarity)
    return _Evidence(scores, is_near, bool(nearest >= meaning.min_similarity))
