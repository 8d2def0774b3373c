"""The memory block of a turn's prompt."""

from collections.abc import Container
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from sqlalchemy import Connection

from insight_core.base.clock import HOUR
from insight_core.base.templates import template
from insight_core.db.chats import find_chat
from insight_core.db.memories import accounts_of, layers_held
from insight_core.db.remarks import latest_names, latest_remarks
from insight_core.db.scope import Viewer
from insight_core.memory.fading import certainty
from insight_core.memory.layers import Layers, read_layers, render_memory
from insight_core.memory.layers.rendering import MemoryBlock
from insight_core.memory.recall import Recaller
from insight_core.models.memories import Layer, Memory
from insight_core.style.similarity import cosine, term_weights
from insight_core.workspace import Workspace

_FRESH_REMARKS = 3
_FRESH_LENGTH = 120
_CLOCK_SKEW = 2
_RELATED = 0.15


class Leads(NamedTuple):
    """A quick first look, which spares a turn the searches that could find nothing."""

    layers: set[Layer]  # those that hold anything for this chat
    fresh: dict[str, int]


class Recollector:
    def __init__(self, workspace: Workspace, recaller: Recaller) -> None:
        self._workspace = workspace
        self._recaller = recaller

    def leads(
        self, connection: Connection, viewer: Viewer, text: str, *, shown: Container[int], after: int
    ) -> Leads:
        """`shown` are the messages that the prompt holds anyway. Only those past `after` may be added."""
        fresh = self._fresh(connection, viewer.chat_id, viewer.user_id, text, shown, after)
        return Leads(layers_held(connection, viewer), fresh)

    async def recollect(self, viewer: Viewer, text: str, leads: Leads, *, may_rewrite: bool) -> MemoryBlock:
        held, fresh = leads
        limit = self._workspace.settings.memory.events_per_turn if Layer.EVENT in held else 0
        events = await self._recaller.recall(viewer, text, limit, may_rewrite=may_rewrite)
        block = self._remembered(viewer, text, events) if events or held - {Layer.EVENT} else MemoryBlock()
        if not fresh:
            return block
        lately = template(__package__, "fresh.j2").render(remarks=[*fresh]).strip()
        prompt = "\n\n".join(filter(None, [block.prompt, lately]))
        return replace(block, prompt=prompt, message_seqs=tuple(fresh.values()))

    def _remembered(self, viewer: Viewer, text: str, events: list[Memory]) -> MemoryBlock:
        settings, now, chat_id = self._workspace.settings, self._workspace.clock(), viewer.chat_id
        with self._workspace.store.read() as connection:
            found = vars(read_layers(connection, viewer, text, now, settings.memory))
            passing = partial(self._recaller.screen.passing, connection, settings=settings)
            layers = Layers(**{name: passing(memories) for name, memories in found.items() if memories})
            accounts = accounts_of(connection, viewer.user_id) if events else []
            others = {memory.subject for memory in events} - {viewer.user_id, ""}
            chat = find_chat(connection, chat_id) if others else None
            names = latest_names(connection, chat, others) if chat else {}
        how_well = partial(certainty, now=now, settings=settings.memory)
        return render_memory(events, layers, accounts, names, how_well, self._workspace.safety(chat_id))

    def _fresh(
        self, connection: Connection, chat_id: str, user_id: str, text: str, shown: Container[int], after: int
    ) -> dict[str, int]:
        """What the speaker said on this subject too lately for extraction to have seen it, and its seq."""
        now = self._workspace.clock()
        since = now - self._workspace.settings.memory.fresh_hours * HOUR
        if not (remarks := latest_remarks(connection, chat_id, user_id, since)):
            return {}
        safety, asked = self._workspace.safety(chat_id), term_weights(text)
        related = {
            remark.text[:_FRESH_LENGTH]: remark.seq
            for remark in remarks
            if remark.seq > after
            and remark.seq not in shown
            and remark.time <= now + _CLOCK_SKEW  # a replay's store also holds what comes later
            and text not in remark.text
            and cosine(asked, term_weights(remark.text)) >= _RELATED
            and not safety.learning_hazard(remark.text)
        }
        return dict([*related.items()][:_FRESH_REMARKS][::-1])
