"""One chat's events as arrays of numbers. It holds no text, and is only a hint of what to read."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from insight_core.base.clock import DAY
from insight_core.base.settings.memory import MemorySettings
from insight_core.db.vectors import StoredVector
from insight_core.memory.fading import strength
from insight_core.memory.recall.words import counted_terms
from insight_core.models.memories import Memory

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Vectors = NDArray[np.float32]
Mask = NDArray[np.bool_]

STORED_NUMBER = np.dtype("<f2")
_EVENT = np.dtype(
    [
        ("id", "i8"),
        ("time", "f8"),
        ("fades_at", "f8"),
        ("length", "f8"),
        ("subject", "i8"),
        ("place", "i8"),
        ("topic", "i8"),
        ("checksum", "i8"),
        ("is_embedded", "?"),
    ],
)


@dataclass(frozen=True)
class Postings:
    """Which event has which term how often, in order of the term's hash."""

    terms: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    rows: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))
    counts: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))

    def events_with(self, terms: Ints) -> Ints:
        """How many events have each term."""
        return self.terms.searchsorted(terms, "right") - self.terms.searchsorted(terms)

    def of_terms(self, terms: Ints) -> Self:
        """Their postings, in the order in which the terms are given."""
        sizes = self.events_with(terms)
        offsets = self.terms.searchsorted(terms) - (sizes.cumsum() - sizes)
        return self.at(np.repeat(offsets, sizes) + np.arange(sizes.sum()))

    def at(self, positions: Ints | Mask) -> Self:
        return type(self)(self.terms[positions], self.rows[positions], self.counts[positions])


@dataclass(frozen=True)
class Index:
    """Never changed, only replaced, so that any thread may search it."""

    events: NDArray[np.void] = field(default_factory=lambda: np.empty(0, _EVENT))
    postings: Postings = field(default_factory=Postings)
    vectors: Vectors = field(
        default_factory=lambda: np.empty((0, 0), np.float32)
    )  # zeros where there is none

    @property
    def ids(self) -> Ints:
        return self.events["id"]

    @property
    def size_in_bytes(self) -> int:
        return sum(array.nbytes for array in (self.events, self.vectors, *vars(self.postings).values()))

    @cached_property
    def timeline(self) -> Ints:
        """The rows, place by place, in order of time."""
        return np.lexsort((self.ids, self.events["time"], self.events["place"]))

    def rarity(self, terms: Ints) -> Floats:
        """Inverse document frequency, smoothed so that it holds among a handful of events too."""
        return np.log((len(self.events) + 5) / (self.postings.events_with(terms) + 0.5))

    def living(self, now: float) -> Mask:
        return self.events["fades_at"] >= now

    def keeping(self, kept: Mask) -> Self:
        if kept.all():
            return self
        postings, new_rows = self.postings.at(kept[self.postings.rows]), np.cumsum(kept, dtype=np.int32) - 1
        return type(self)(
            self.events[kept], replace(postings, rows=new_rows[postings.rows]), self.vectors[kept]
        )

    def with_vectors(self, stored: Sequence[StoredVector]) -> Self:
        """Those of texts that have since changed or gone are left out."""
        if not stored:
            return self
        row_of = {key: row for row, key in enumerate(self.events[["id", "checksum"]].tolist())}
        events, vectors = self.events.copy(), self.vectors.copy()
        for each in stored:
            if (row := row_of.get((each.memory_id, each.checksum))) is not None:
                vector = np.frombuffer(each.vector, STORED_NUMBER)
                if not vectors.size:
                    vectors = np.zeros((len(events), len(vector)), np.float32)
                if len(vector) == vectors.shape[1]:
                    vectors[row], events["is_embedded"][row] = vector, True
        return type(self)(events, self.postings, vectors)

    def adding(self, memories: Sequence[Memory], settings: MemorySettings) -> Self:
        if not memories:
            return self
        texts = [counted_terms(f"{each.topic} {each.text}") for each in memories]
        events = [_event(each, text.total(), settings) for each, text in zip(memories, texts, strict=True)]
        terms = hashes(term for text in texts for term in text)
        rows = np.repeat(np.arange(len(texts)) + len(self.events), [len(text) for text in texts])
        counts = np.array([count for text in texts for count in text.values()])
        old, order = self.postings, terms.argsort(kind="stable")
        at = old.terms.searchsorted(terms[order], "right")
        postings = Postings(
            np.insert(old.terms, at, terms[order]),
            np.insert(old.rows, at, rows[order]),
            np.insert(old.counts, at, counts[order]),
        )
        vectors = np.pad(self.vectors, ((0, len(events)), (0, 0)))
        return type(self)(np.concatenate([self.events, np.array(events, _EVENT)]), postings, vectors)


def checksum(memory: Memory) -> int:
    """Tells whether a stored vector is still that of the text."""
    return crc32(memory.text.encode(errors="replace"))


def hashes(terms: Iterable[str]) -> Ints:
    return np.fromiter(map(hash, terms), np.int64)


def _event(memory: Memory, length: int, settings: MemorySettings) -> tuple[float, ...]:
    kept_daily = strength(memory, memory.time + DAY, settings)
    fades = kept_daily < 1 and settings.min_strength > 0
    fades_at = memory.time + DAY * math.log(settings.min_strength, kept_daily) if fades else math.inf
    topic = hash((memory.subject, memory.topic)) if memory.topic else 0
    return (
        memory.id,
        memory.time,
        fades_at,
        length,
        hash(memory.subject),
        hash(memory.place),
        topic,
        checksum(memory),
        False,
    )
