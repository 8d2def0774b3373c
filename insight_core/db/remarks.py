"""Quick lookups among a chat's newest messages, for a turn's prompt."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from insight_core.db.chats import Chat
from insight_core.db.schema.chat import chats, messages

# There is no index by sender, so these read a bounded range of the primary key.
_REMARKS_WITHIN = 500
_NAMES_WITHIN = 5000
_REMARKS_READ = 20

_NEWEST = (messages.c.chat_id == bindparam("chat")) & (messages.c.seq > bindparam("after"))
_THEIRS = _NEWEST & (messages.c.user_id == bindparam("user"))
_NAMED = chats.c.group_id == bindparam("chat")
_REMARKS = (
    select(messages.c.seq, messages.c.time, messages.c.text)
    .where(
        messages.c.chat_id == select(chats.c.id).where(_NAMED).scalar_subquery(),
        messages.c.seq > select(chats.c.last_seq - _REMARKS_WITHIN).where(_NAMED).scalar_subquery(),
        messages.c.user_id == bindparam("user"),
        messages.c.is_speech,
    )
    .order_by(messages.c.seq.desc())
    .limit(_REMARKS_READ)
)
_NAME = select(messages.c.sender_name).where(_THEIRS).order_by(messages.c.seq.desc()).limit(1)
_MEMBERS = select(messages.c.user_id, messages.c.sender_name).where(_NEWEST).distinct()


class Remark(NamedTuple):
    seq: int
    time: int
    text: str


def latest_remarks(connection: Connection, chat_id: str, user_id: str, since: float) -> list[Remark]:
    """Newest first."""
    rows = connection.execute(_REMARKS, {"chat": chat_id, "user": user_id}).all()
    return [Remark(seq, time, text) for seq, time, text in rows if time >= since]


def latest_names(
    connection: Connection, chat: Chat, user_ids: Collection[str], within: int = _NAMES_WITHIN
) -> dict[str, str]:
    """Nicknames in this chat, of those who have spoken lately."""
    place = {"chat": chat.id, "after": chat.last_seq - within}
    return {user: name for user in user_ids if (name := connection.scalar(_NAME, place | {"user": user}))}


def recent_members(connection: Connection, chat: Chat) -> list[tuple[str, str]]:
    """Each account that has spoken lately, with each name that it went by."""
    rows = connection.execute(_MEMBERS, {"chat": chat.id, "after": chat.last_seq - _NAMES_WITHIN})
    return [(row.user_id, row.sender_name) for row in rows]


def mentioned_in(connection: Connection, chat_id: int, seq: int) -> set[str]:
    mentions = connection.scalar(select(messages.c.mentions).filter_by(chat_id=chat_id, seq=seq))
    return set((mentions or "").split())
