"""How far a chat has got in time. Windows and expiry count back from there, so an old export still teaches.

`Chat.newest_time` will not do for that: one wrong stamp sets it for good.
"""

from sqlalchemy import Connection, bindparam, select

from insight_core.base.messages.times import latest_believable, latest_corroborated
from insight_core.db.chats import Chat
from insight_core.db.schema.chat import STAND_IN, messages

_TIMES_READ = 20

_NEWEST_TIMES = (
    select(messages.c.time)
    .where(messages.c.chat_id == bindparam("chat"), messages.c.time <= bindparam("until"))
    .where(messages.c.bot_id != STAND_IN)
    .order_by(messages.c.time.desc())
    .limit(_TIMES_READ)
)


def present_of(connection: Connection, chat: Chat, now: float) -> int:
    return latest_corroborated(_newest_times(connection, chat, now))


def last_active(connection: Connection, chat: Chat, now: float) -> int:
    """Unlike its present, this moves with a single message."""
    return max(_newest_times(connection, chat, now), default=0)


def _newest_times(connection: Connection, chat: Chat, now: float) -> list[int]:
    return list(connection.scalars(_NEWEST_TIMES, {"chat": chat.id, "until": latest_believable(now)}))
