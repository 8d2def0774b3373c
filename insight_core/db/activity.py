"""Whether messages are still arriving, and still being swept."""

from sqlalchemy import Connection, exists, func, select

from insight_core.base.messages.times import latest_believable
from insight_core.db.chats import IS_GROUP
from insight_core.db.schema.chat import chats, messages
from insight_core.db.schema.style import progress

_GROUPS = select(chats.c.group_id).join(progress).where(IS_GROUP).order_by(chats.c.id)
_IN_CHAT = messages.c.chat_id == chats.c.id


def last_message_time(connection: Connection, now: float) -> int | None:
    """The time of the newest message in any chat. None if every chat ends in imported history."""
    ends_live = exists().where(_IN_CHAT, messages.c.seq == chats.c.last_seq, messages.c.is_live)
    if connection.scalar(select(chats.c.id).where(ends_live).limit(1)) is None:
        return None
    newest = select(func.max(messages.c.time)).where(_IN_CHAT, messages.c.time <= latest_believable(now))
    time: int | None = connection.scalar(select(func.max(newest.scalar_subquery())).select_from(chats))
    return time


def unswept_since(connection: Connection, moment: float) -> list[str]:
    """Groups with a message from before `moment` that no sweep has taken since.

    Imported messages do not count: their time says nothing of how long they have waited.
    """
    waiting = exists().where(
        _IN_CHAT, messages.c.seq > progress.c.swept_seq, messages.c.is_live, messages.c.time < int(moment)
    )
    behind = (chats.c.last_seq > progress.c.swept_seq) & (progress.c.swept_at < moment)
    return list(connection.scalars(_GROUPS.where(behind, waiting)))


def failing_groups(connection: Connection) -> list[str]:
    return list(connection.scalars(_GROUPS.where(progress.c.failure.is_not(None))))
