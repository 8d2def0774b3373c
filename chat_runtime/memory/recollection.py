"""The memory block of a turn's prompt."""

from collections.abc import Container
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from insight_core.base.clock import HOUR
from insight_core.base.templates import template
from insight_core.db.chats import Chat, find_chat
from insight_core.db.memories import accounts_of
from insight_core.db.remarks import latest_names, latest_remarks
from insight_core.db.scope import Viewer
from insight_core.memory.fading import certainty
from insight_core.memory.layers import read_layers, render_memory
from insight_core.memory.layers.rendering import MemoryBlock
from insight_core.memory.recall import Recaller
from insight_core.style.similarity import cosine, term_weights
from insight_core.workspace import Workspace

_FRESH_REMARKS = 3
_FRESH_LENGTH = 120
_CLOCK_SKEW = 2
_RELATED = 0.15


class Recollector:
    def __init__(self, workspace: Workspace, recaller: Recaller) -> None:
        self._workspace = workspace
        self._recaller = recaller

    async def recollect(
        self,
        bot_id: str,
        chat_id: str,
        user_id: str,
        text: str,
        *,
        shown: Container[int],
        after: int,
        may_rewrite: bool,
    ) -> MemoryBlock:
        """`shown` are the messages that the prompt holds anyway. Only those past `after` may be added."""
        settings, now = self._workspace.settings, self._workspace.clock()
        viewer = Viewer.in_chat(bot_id, chat_id, user_id)
        events = await self._recaller.recall(
            viewer, text, settings.memory.events_per_turn, may_rewrite=may_rewrite
        )
        with self._workspace.store.read() as connection:
            layers = read_layers(connection, viewer, text, now, settings.memory)
            passing = partial(self._recaller.screen.passing, connection, settings=settings)
            layers = replace(layers, **{name: passing(found) for name, found in vars(layers).items()})
            accounts = accounts_of(connection, user_id) if events else []
            chat = find_chat(connection, chat_id)
            others = {memory.subject for memory in events} - {user_id, ""}
            names = latest_names(connection, chat, others) if chat else {}
            fresh = self._fresh(connection, chat, user_id, text, shown, after) if chat else {}
        how_well = partial(certainty, now=now, settings=settings.memory)
        block = render_memory(events, layers, accounts, names, how_well, self._workspace.safety(chat_id))
        lately = template(__package__, "fresh.j2").render(remarks=[*fresh]).strip() if fresh else ""
        prompt = "\n\n".join(filter(None, [block.prompt, lately]))
        return replace(block, prompt=prompt, message_seqs=tuple(fresh.values()))

    def _fresh(
        self, connection: Connection, chat: Chat, user_id: str, text: str, shown: Container[int], after: int
    ) -> dict[str, int]:
        """What the speaker said on this subject too lately for extraction to have seen it, and its seq."""
        now = self._workspace.clock()
        since = now - self._workspace.settings.memory.fresh_hours * HOUR
        safety, asked = self._workspace.safety(chat.group_id), term_weights(text)
        related = {
            remark.text[:_FRESH_LENGTH]: remark.seq
            for remark in latest_remarks(connection, chat, user_id, since)
            if remark.seq > after
            and remark.seq not in shown
            and remark.time <= now + _CLOCK_SKEW  # a replay's store also holds what comes later
            and text not in remark.text
            and cosine(asked, term_weights(remark.text)) >= _RELATED
            and not safety.learning_hazard(remark.text)
        }
        return dict([*related.items()][:_FRESH_REMARKS][::-1])
