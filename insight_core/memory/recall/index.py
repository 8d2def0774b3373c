"""One chat's events as arrays of numbers. It holds no text, and is only a hint of what to read."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from insight_core.clock import DAY
from insight_core.memory.fading import strength
from insight_core.memory.model import Memory
from insight_core.memory.recall.words import counted_terms
from insight_core.settings.memory import MemorySettings

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_EVENT = np.dtype(
    [
        ("id", "i8"),
        ("time", "f8"),
        ("fades_at", "f8"),
        ("length", "f8"),
        ("subject", "i8"),
        ("place", "i8"),
        ("topic", "i8"),
    ],
)


@dataclass(frozen=True)
class Postings:
    """Which event has which term how often, in order of the term's hash."""

    terms: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    rows: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))
    counts: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))

    def spans(self, terms: Sequence[str]) -> list[slice]:
        hashes = _hashes(terms)
        return list(map(slice, self.terms.searchsorted(hashes), self.terms.searchsorted(hashes, "right")))


@dataclass(frozen=True)
class Index:
    """Never changed, only replaced, so that any thread may search it."""

    events: NDArray[np.void] = field(default_factory=lambda: np.empty(0, _EVENT))
    postings: Postings = field(default_factory=Postings)

    @property
    def ids(self) -> Ints:
        return self.events["id"]

    @property
    def size_in_bytes(self) -> int:
        return self.events.nbytes + sum(array.nbytes for array in vars(self.postings).values())

    @cached_property
    def timeline(self) -> Ints:
        """The rows, place by place, in order of time."""
        return np.lexsort((self.ids, self.events["time"], self.events["place"]))

    def living(self, now: float) -> Mask:
        return self.events["fades_at"] >= now

    def keeping(self, kept: Mask) -> Self:
        if kept.all():
            return self
        old = self.postings
        stays, new_rows = kept[old.rows], np.cumsum(kept, dtype=np.int32) - 1
        postings = Postings(old.terms[stays], new_rows[old.rows[stays]], old.counts[stays])
        return type(self)(self.events[kept], postings)

    def adding(self, memories: Sequence[Memory], settings: MemorySettings) -> Self:
        if not memories:
            return self
        texts = [counted_terms(f"{each.topic} {each.text}") for each in memories]
        events = [_event(each, text.total(), settings) for each, text in zip(memories, texts, strict=True)]
        terms = _hashes(term for text in texts for term in text)
        rows = np.repeat(np.arange(len(texts)) + len(self.events), [len(text) for text in texts])
        counts = np.array([count for text in texts for count in text.values()])
        old, order = self.postings, terms.argsort(kind="stable")
        at = old.terms.searchsorted(terms[order], "right")
        postings = Postings(
            np.insert(old.terms, at, terms[order]),
            np.insert(old.rows, at, rows[order]),
            np.insert(old.counts, at, counts[order]),
        )
        return type(self)(np.concatenate([self.events, np.array(events, _EVENT)]), postings)


def _hashes(terms: Iterable[str]) -> Ints:
    return np.fromiter(map(hash, terms), np.int64)


def _event(memory: Memory, length: int, settings: MemorySettings) -> tuple[float, ...]:
    kept_daily = strength(memory, memory.time + DAY, settings)
    fades = kept_daily < 1 and settings.min_strength > 0
    fades_at = memory.time + DAY * math.log(settings.min_strength, kept_daily) if fades else math.inf
    topic = hash((memory.subject, memory.topic)) if memory.topic else 0
    return memory.id, memory.time, fades_at, length, hash(memory.subject), hash(memory.place), topic
