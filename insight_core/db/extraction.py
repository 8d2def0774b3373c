"""Which messages extraction has yet to read."""

from collections.abc import Collection
from dataclasses import asdict, dataclass

from sqlalchemy import Connection, func, select

from insight_core.db.chats import IS_GROUP, Chat
from insight_core.db.database import insert_or_update
from insight_core.db.schema.chat import STAND_IN, chats, messages
from insight_core.db.schema.extraction import bookmarks
from insight_core.db.schema.memory import memory_sources

_SPOKE_WITHIN_MESSAGES = 5000


@dataclass(frozen=True, slots=True)
class Bookmark:
    chat_id: int
    bot_id: str
    first_seq: int  # live messages up to here came before the bot spoke in the chat, and count as history
    live_seq: int
    history_seq: int = 0
    served_at: float = 0


def get_bookmark(connection: Connection, chat: Chat, bot_id: str, start_after: float) -> Bookmark:
    """A chat that was never read starts at `start_after`."""
    if row := connection.execute(select(bookmarks).filter_by(chat_id=chat.id, bot_id=bot_id)).first():
        return Bookmark(*row)
    recent = messages.c.chat_id == chat.id, messages.c.time > int(start_after), messages.c.is_live
    first = connection.scalar(select(func.min(messages.c.seq + 0) - 1).where(*recent))
    return Bookmark(chat.id, bot_id, *[chat.last_seq if first is None else first] * 2)


def save_bookmark(connection: Connection, bookmark: Bookmark) -> None:
    if connection.scalar(select(chats.c.id).filter_by(id=bookmark.chat_id)):  # unless it was just erased
        insert_or_update(connection, bookmarks, [asdict(bookmark)])


def unread_seqs(connection: Connection, bookmark: Bookmark, limit: int, *, history: bool) -> list[int]:
    column = messages.c
    is_live = column.is_live & (column.seq > bookmark.first_seq)
    unread = (
        ~is_live & (column.seq > bookmark.history_seq)
        if history
        else is_live & (column.seq > bookmark.live_seq)
    )
    return list(
        connection.scalars(
            select(column.seq)
            .where(column.chat_id == bookmark.chat_id, column.bot_id != STAND_IN, unread)
            .order_by(column.seq)
            .limit(limit)
        )
    )


def bots_speaking(connection: Connection, chat: Chat, bots: Collection[str]) -> set[str]:
    """The local bots whose own messages were lately recorded live in this chat."""
    column = messages.c
    lately = column.chat_id == chat.id, column.seq > chat.last_seq - _SPOKE_WITHIN_MESSAGES, column.is_live
    return set(connection.scalars(select(column.user_id).where(*lately, column.user_id.in_(bots)).distinct()))


def rests_on_blank_message(connection: Connection, memory_ids: Collection[int]) -> bool:
    """A recall blanks its message first, and deletes the memories a moment later."""
    source = memory_sources.c
    cited = (messages.c.chat_id == source.chat_id) & (messages.c.seq == source.seq)
    blank = select(source.seq).join(messages, cited).where(messages.c.text == "")
    return connection.execute(blank.where(source.memory_id.in_(memory_ids))).first() is not None


def count_private_messages(connection: Connection) -> int:
    private = select(chats.c.id).where(~IS_GROUP)
    return connection.execute(select(func.count()).where(messages.c.chat_id.in_(private))).scalar_one()
