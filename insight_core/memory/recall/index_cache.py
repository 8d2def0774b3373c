"""The indexes of the chats that spoke last, each brought up to date before it is used."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil
from threading import Lock

import numpy as np
from cachetools import LRUCache
from sqlalchemy import Connection

from insight_core.base.settings import Settings
from insight_core.base.settings.memory import MemorySettings
from insight_core.db.memories import memory_ids, own_accounts, read_memories
from insight_core.db.revisions import Revision, current_revision, written_since
from insight_core.db.schema.memory import memories
from insight_core.db.scope import Viewer
from insight_core.db.vectors import StoredVector, read_vectors
from insight_core.memory.fading import is_living
from insight_core.memory.recall.index import Index
from insight_core.models.memories import Layer, Place

_IS_EVENT = memories.c.layer == Layer.EVENT.value
_ENTRY_BYTES = 4096  # what even an empty index is taken to cost


@dataclass(frozen=True, slots=True)
class _Basis:
    """An index is built anew when any of these changes."""

    accounts: list[str]
    fading: MemorySettings
    model: str


@dataclass
class _Entry:
    basis: _Basis
    index: Index = field(default_factory=Index)
    revision: Revision | None = None
    lock: Lock = field(default_factory=Lock)

    @property
    def size(self) -> int:
        return _ENTRY_BYTES + self.index.size_in_bytes

    def catch_up(self, connection: Connection, viewer: Viewer, now: float) -> None:
        # Read before the rows: what is written in between is then read twice, not missed.
        revision, seen, index = current_revision(connection), self.revision, self.index
        if seen is None or revision.writes != seen.writes:
            since = None if seen is None else written_since(seen)
            if changed := read_memories(connection, viewer, _IS_EVENT, among=since):
                index = index.keeping(index.living(now) & ~np.isin(index.ids, [each.id for each in changed]))
                living = [each for each in changed if is_living(each, now, self.basis.fading)]
                index = index.adding(living, self.basis.fading)
                if model := self.basis.model:
                    index = index.with_vectors(read_vectors(connection, model, [each.id for each in living]))
        if seen is not None and revision.deletions != seen.deletions:
            index = index.keeping(np.isin(index.ids, memory_ids(connection, viewer, _IS_EVENT)))
        self.index, self.revision = index, revision


class IndexCache:
    """Safe between threads. Building one chat's index holds up no other chat."""

    def __init__(self) -> None:
        self._entries: LRUCache[Place, _Entry] = LRUCache(0)
        self._lock = Lock()

    def index_for(self, connection: Connection, viewer: Viewer, now: float, settings: Settings) -> Index:
        basis = _Basis(own_accounts(connection, viewer), settings.memory, settings.embedder.model)
        max_bytes = ceil(settings.recall.index_megabytes * 1e6)
        with self._lock:
            if self._entries.maxsize != max_bytes:
                # An index larger than the cache takes all of it, and so stays while it is in use.
                self._entries = LRUCache(max_bytes, lambda entry: min(entry.size, max_bytes))
            entry = self._entries.get(viewer.place)
            if entry is None or entry.basis != basis:
                entry = self._entries[viewer.place] = _Entry(basis)
        with entry.lock:
            entry.catch_up(connection, viewer, now)
            index = entry.index
        with self._lock:
            self._entries[viewer.place] = entry  # to be weighed again
        return index

    def attach(self, place: Place, model: str, vectors: Sequence[StoredVector]) -> None:
        with self._lock:
            entry = self._entries.get(place)
        if entry and entry.basis.model == model:
            with entry.lock:
                entry.index = entry.index.with_vectors(vectors)
