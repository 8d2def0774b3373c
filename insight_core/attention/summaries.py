"""Topics' rolling summaries. They are kept with the memories, so a recall or an erasure takes them too."""

from collections.abc import Sequence

from sqlalchemy import Connection

from insight_core.base.clock import DAY
from insight_core.base.messages.model import Message
from insight_core.base.messages.speakers import Speakers
from insight_core.db.chats import Chat
from insight_core.db.erasures import is_forgotten
from insight_core.db.history import read_by_seq
from insight_core.db.memories import add_memory, delete_memories, read_memories, sources_of
from insight_core.db.schema.memory import memories
from insight_core.db.scope import Viewer, filed_at
from insight_core.models.memories import Layer, Memory, SourceMessage

# A topic that runs on for thousands of messages starts its summary afresh, so that its sources stay few.
_MOST_SOURCES = 300


def read_summary(connection: Connection, viewer: Viewer, summary_id: int | None) -> Memory | None:
    if summary_id is None or len(sources_of(connection, [summary_id])) > _MOST_SOURCES:
        return None
    return next(iter(read_memories(connection, viewer, among=[summary_id])), None)


def save_summary(
    connection: Connection,
    chat: Chat,
    viewer: Viewer,
    text: str,
    before: Memory | None,
    messages: Sequence[Message],
    now: float,
) -> int | None:
    """None if anything that it rests on went while the model was writing it."""
    sources = {SourceMessage(chat.id, each.seq, each.user_id) for each in messages}
    standing = [
        each
        for each in read_by_seq(connection, chat, Speakers(), [each.seq for each in messages])
        if each.text
    ]
    if len(standing) < len(messages) or (before and not read_summary(connection, viewer, before.id)):
        return None
    sources |= sources_of(connection, [before.id]) if before else set()
    if is_forgotten(connection, *{source.user_id for source in sources}):
        return None
    column, place = memories.c, viewer.place
    outdated = (column.time < now - DAY) | (column.id == (before.id if before else 0))
    delete_memories(connection, filed_at(place), column.layer == Layer.SUMMARY.value, outdated)
    return add_memory(connection, Memory(place=place, layer=Layer.SUMMARY, text=text, time=now), sources).id
