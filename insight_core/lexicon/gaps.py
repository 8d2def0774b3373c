"""Slang that the LLM could not explain becomes something for the bot to ask about."""

from sqlalchemy import Connection

from insight_core.base.templates import template
from insight_core.db.chats import Chat
from insight_core.db.memories import add_memory
from insight_core.lexicon.building import witnesses
from insight_core.lexicon.finding import Finding
from insight_core.models.memories import Layer, Memory, Place, Scope, SourceMessage


def open_gap(connection: Connection, chat: Chat, finding: Finding) -> None:
    gap = Memory(
        place=Place(chat.bot_id, Scope.GROUP, chat.group_id),
        layer=Layer.GAP,
        topic=finding.term,
        text=template("insight_core.lexicon", "gap.j2").render(term=finding.term),
        time=finding.uses[-1].time,
    )
    sources = [SourceMessage(chat.id, line.seq, line.user_id) for line in witnesses(finding.uses)]
    add_memory(connection, gap, sources)
