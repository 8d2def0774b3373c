"""Recall as its callers see it: a message in, living events out."""

import asyncio
from collections.abc import Callable

from insight_core.base.clock import Clock
from insight_core.base.settings import Settings
from insight_core.db import Store
from insight_core.db.memories import read_memories
from insight_core.db.scope import Viewer
from insight_core.llm import Gate
from insight_core.memory.fading import is_living
from insight_core.memory.recall.index import Index
from insight_core.memory.recall.index_cache import IndexCache
from insight_core.memory.recall.ranking import Query, rank
from insight_core.memory.recall.rewriting import rewrite_query
from insight_core.memory.recall.semantic import SemanticSearch
from insight_core.memory.recall.words import asks_about_the_past
from insight_core.memory.screening import MemoryScreen
from insight_core.models.memories import Memory

_LONGEST_MESSAGE = 2000  # characters; of a longer one, the end is read


class Recaller:
    """Keep one for as long as the process lives: it holds the indexes."""

    def __init__(self, store: Store, gate: Gate, settings: Callable[[], Settings], clock: Clock) -> None:
        self._store, self._gate, self._settings, self._clock = store, gate, settings, clock
        self._index_cache = IndexCache()
        self.screen = MemoryScreen()
        self._semantic = SemanticSearch(store, gate, self._index_cache, clock)

    async def recall(
        self, viewer: Viewer, text: str, limit: int, *, may_rewrite: bool = False
    ) -> list[Memory]:
        """Living events that the viewer may see, best first. `may_rewrite` lets a miss cost one LLM call."""
        settings, text = self._settings(), text[-_LONGEST_MESSAGE:].strip()
        if limit < 1 or not text:
            return []
        meaning = None
        if settings.embedder.model and (index := await asyncio.to_thread(self._living_index, viewer)):
            meaning = await self._semantic.embed_query(text, viewer, index, settings.embedder)
        found = await asyncio.to_thread(self._search, viewer, Query(text, viewer.user_id, meaning), limit)
        if found or not (may_rewrite and await self._is_worth_rewriting(viewer, text)):
            return found
        keywords = await rewrite_query(self._gate, viewer, text, settings.recall.rewrite_seconds)
        return await asyncio.to_thread(
            self._search, viewer, Query(keywords, viewer.user_id, is_keywords=True), limit
        )

    async def _is_worth_rewriting(self, viewer: Viewer, text: str) -> bool:
        settings = self._settings()
        if not (settings.recall.rewrite and settings.llm.configured and asks_about_the_past(text)):
            return False
        return await asyncio.to_thread(self._living_index, viewer) is not None

    def _living_index(self, viewer: Viewer) -> Index | None:
        """None for a chat that has nothing to recall."""
        now = self._clock()
        with self._store.read() as connection:
            index = self._index_cache.index_for(connection, viewer, now, self._settings())
        return index if index.living(now).any() else None

    def _search(self, viewer: Viewer, query: Query, limit: int) -> list[Memory]:
        now, settings = self._clock(), self._settings()
        with self._store.read() as connection:
            ids = rank(self._index_cache.index_for(connection, viewer, now, settings), query, now, limit)
            found = read_memories(connection, viewer, among=ids) if ids else []
            found = self.screen.passing(connection, found, settings, viewer.user_id)
        living = [each for each in found if is_living(each, now, settings.memory)]
        return sorted(living, key=lambda each: ids.index(each.id))
