"""The embedder's side of a recall. When it fails, recall goes on by terms alone."""

import asyncio
import logging
import time
from collections.abc import Sequence
from itertools import batched

from insight_core.base.clock import Clock
from insight_core.base.errors import BudgetSpent, InsightError, SettingsError
from insight_core.base.settings.recall import EmbedderSettings
from insight_core.db import Store
from insight_core.db.memories import read_memories
from insight_core.db.scope import Viewer
from insight_core.db.vectors import StoredVector, save_vectors
from insight_core.llm import Gate
from insight_core.memory.recall.embedder import embed
from insight_core.memory.recall.index import STORED_NUMBER, Index, checksum
from insight_core.memory.recall.index_cache import IndexCache
from insight_core.memory.recall.ranking import Meaning
from insight_core.models.memories import Memory, Place

log = logging.getLogger(__name__)

_LONGEST_TEXT = 500  # characters; some endpoints refuse more than 512 tokens


class SemanticSearch:
    def __init__(self, store: Store, gate: Gate, index_cache: IndexCache, clock: Clock) -> None:
        self._store, self._gate, self._index_cache, self._clock = store, gate, index_cache, clock
        self._catching_up: set[Place] = set()
        self._retry_at = 0.0
        self._last_problem = ""

    async def embed_query(
        self, text: str, viewer: Viewer, index: Index, settings: EmbedderSettings
    ) -> Meaning | None:
        """Also embeds those of the chat's events that have no vector yet, for a limited time."""
        if self._clock() < self._retry_at:
            return None
        try:
            (vector,) = await embed(
                self._gate, settings, [text[-_LONGEST_TEXT:]], viewer.chat_id, viewer.user_id
            )
            if index.vectors.size and len(vector) != index.vectors.shape[1]:
                raise SettingsError("embedder.model now gives vectors of another size; give it a new name")
            await self._catch_up(viewer, index, settings)
        except InsightError as error:
            if str(error) != self._last_problem:
                log.warning("Recall is lexical only, as the embedder failed: %s", error)
            self._last_problem = str(error)
            if not isinstance(error, BudgetSpent):  # which may be only one member's share
                self._retry_at = self._clock() + settings.retry_seconds
            return None
        self._last_problem = ""
        return Meaning(vector, settings.min_similarity)

    async def _catch_up(self, viewer: Viewer, index: Index, settings: EmbedderSettings) -> None:
        if viewer.place in self._catching_up:
            return
        waiting = index.ids[index.living(self._clock()) & ~index.events["is_embedded"]].tolist()
        deadline = time.monotonic() + settings.catch_up_seconds
        self._catching_up.add(viewer.place)
        try:
            for ids in batched(waiting, settings.batch_size):
                await self._embed_events(viewer, ids, settings)
                if time.monotonic() > deadline:
                    break
        finally:
            self._catching_up.remove(viewer.place)

    async def _embed_events(self, viewer: Viewer, ids: Sequence[int], settings: EmbedderSettings) -> None:
        if events := await asyncio.to_thread(self._read, viewer, ids):
            vectors = await embed(
                self._gate, settings, [each.text[:_LONGEST_TEXT] for each in events], viewer.chat_id
            )
            stored = [
                StoredVector(event.id, checksum(event), vector.astype(STORED_NUMBER).tobytes())
                for event, vector in zip(events, vectors, strict=True)
            ]
            await asyncio.to_thread(self._save, viewer.place, settings.model, stored)

    def _read(self, viewer: Viewer, ids: Sequence[int]) -> list[Memory]:
        with self._store.read() as connection:
            return read_memories(connection, viewer, among=ids)

    def _save(self, place: Place, model: str, vectors: list[StoredVector]) -> None:
        with self._store.write() as connection:
            save_vectors(connection, model, vectors)
        self._index_cache.attach(place, model, vectors)
