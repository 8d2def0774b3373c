"""Recall as its callers see it: a message in, living events out."""

import asyncio

from insight_core.llm import Gate
from insight_core.memory.fading import is_living
from insight_core.memory.model import Memory
from insight_core.memory.recall.ranking import rank
from insight_core.memory.recall.shelf import Shelf
from insight_core.memory.scope import Viewer
from insight_core.store.memories import read_memories
from insight_core.store.schema.memory import memories
from insight_core.workspace import Workspace


class Recaller:
    def __init__(self, workspace: Workspace, gate: Gate) -> None:
        self._workspace, self._gate, self._shelf = workspace, gate, Shelf()

    async def recall(
        self, viewer: Viewer, text: str, limit: int, *, may_rewrite: bool = False
    ) -> list[Memory]:
        return await asyncio.to_thread(self._search, viewer, text, limit)

    def _search(self, viewer: Viewer, text: str, limit: int) -> list[Memory]:
        now, settings = self._workspace.clock(), self._workspace.settings.memory
        with self._workspace.store.read() as connection:
            index = self._shelf.index_for(connection, viewer, now, settings, 128e6)
            ids = rank(index, text, viewer.user_id, now, limit)
            found = read_memories(connection, viewer, memories.c.id.in_(ids)) if ids else []
        living = [each for each in found if is_living(each, now, settings)]
        return sorted(living, key=lambda each: ids.index(each.id))
