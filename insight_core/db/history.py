"""Reading a chat's messages back, in time order and with their quotes resolved."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import batched, islice
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, select

from insight_core.base.clock import DAY
from insight_core.base.messages.model import Message, Speaker
from insight_core.base.messages.speakers import Speakers
from insight_core.base.settings.learning import WindowSettings
from insight_core.db.ageing import present_of
from insight_core.db.chats import Chat, bot_accounts
from insight_core.db.schema.chat import STAND_IN, aliases, messages

_IN_CLAUSE = 5000
END_OF_TIME = 2**62
AnyRow = Row[*tuple[Any, ...]]

_COLUMNS = "seq time bot_id message_id quote_id user_id sender_name text mentions is_speech"
MESSAGES = select(*(messages.c[name] for name in _COLUMNS.split()))
_IN_CHAT = messages.c.chat_id == bindparam("chat")
IN_HISTORY = _IN_CHAT & (messages.c.bot_id != STAND_IN)
_NEWEST_FIRST = (
    MESSAGES.where(IN_HISTORY, messages.c.seq <= bindparam("last_seq"))
    .where(messages.c.time <= bindparam("until"))
    .order_by(messages.c.time.desc(), messages.c.seq.desc())
    .execution_options(yield_per=500)
)
# The "+ 0" keeps the planner on the range of new rows instead of walking the time index from its start.
_OLDEST_NEW = select(func.min(messages.c.time + 0)).where(IN_HISTORY, messages.c.seq > bindparam("after"))
_LATEST = (
    MESSAGES.where(IN_HISTORY, messages.c.is_speech | (messages.c.text != ""))
    .where(messages.c.time <= bindparam("until"))
    .order_by(messages.c.time.desc(), messages.c.seq.desc())
    .limit(bindparam("count"))
)
_BY_SEQ = MESSAGES.where(_IN_CHAT, messages.c.seq.in_(bindparam("seqs")))
_ALIASES = select(aliases).where(
    aliases.c.chat_id == bindparam("chat"), aliases.c.message_id.in_(bindparam("ids"))
)
_LATEST_NAMED = (
    select(aliases.c.seq)
    .filter_by(chat_id=bindparam("chat"), message_id=bindparam("id"), bot_id=bindparam("bot"))
    .where(aliases.c.time <= bindparam("until"))
    .order_by(aliases.c.time.desc(), aliases.c.seq.desc())
    .limit(1)
)


@dataclass(frozen=True)
class Window:
    messages: list[Message]
    start: int  # the messages before this index are only context


def speakers_of(connection: Connection, other_bots: Collection[str]) -> Speakers:
    return Speakers(bot_accounts(connection), frozenset(other_bots))


def read_window(
    connection: Connection,
    chat: Chat,
    speakers: Speakers,
    size: WindowSettings,
    now: float,
    until: float | None = None,
) -> Window:
    """The chat's recent history, or what was that at `until`."""
    floor = (present_of(connection, chat, now) if until is None else until) - size.window_days * DAY
    bounds = {
        "chat": chat.id,
        "last_seq": chat.last_seq,
        "until": END_OF_TIME if until is None else int(until),
    }
    rows: list[AnyRow] = []
    humans = 0
    with connection.execute(_NEWEST_FIRST, bounds) as newest_first:
        for row in islice(newest_first, size.window_max_messages):
            if row.time < floor and humans >= size.window_min_messages:
                break
            humans += speakers.of(row.user_id, row.is_speech) is Speaker.HUMAN
            rows.append(row)
    return Window(as_messages(connection, chat, speakers, rows[::-1]), 0)


def oldest_new_time(connection: Connection, chat: Chat, after_seq: int) -> int | None:
    time: int | None = connection.scalar(_OLDEST_NEW, {"chat": chat.id, "after": after_seq})
    return time


def read_latest(
    connection: Connection, chat: Chat, speakers: Speakers, count: int, until: float = END_OF_TIME
) -> list[Message]:
    """Oldest first, and without recalled messages."""
    rows = connection.execute(_LATEST, {"chat": chat.id, "count": count, "until": int(until)}).all()
    return as_messages(connection, chat, speakers, rows[::-1])


def read_by_seq(
    connection: Connection, chat: Chat, speakers: Speakers, seqs: Collection[int]
) -> list[Message]:
    rows = [
        row
        for part in batched(seqs, _IN_CLAUSE)
        for row in connection.execute(_BY_SEQ, {"chat": chat.id, "seqs": part})
    ]
    return as_messages(connection, chat, speakers, rows)


def find_seq(connection: Connection, chat: Chat, bot_id: str, message_id: str, until: float) -> int | None:
    """The latest message up to `until` that this account saw under this id."""
    place = {"chat": chat.id, "bot": bot_id, "id": message_id, "until": int(until)}
    seq: int | None = connection.scalar(_LATEST_NAMED, place)
    return seq


def count_messages(connection: Connection, chat: Chat) -> int:
    return connection.execute(select(func.count()).where(IN_HISTORY), {"chat": chat.id}).scalar_one()


def as_messages(
    connection: Connection, chat: Chat, speakers: Speakers, rows: Sequence[AnyRow]
) -> list[Message]:
    named: defaultdict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    for part in batched({row.quote_id for row in rows} - {None}, _IN_CLAUSE):
        for alias in connection.execute(_ALIASES, {"chat": chat.id, "ids": part}):
            named[alias.bot_id, alias.message_id].append((alias.time, alias.seq))

    def quoted_seq(bot_id: str, quote_id: str, place: tuple[int, int]) -> int | None:
        earlier = [each for each in named.get((bot_id, quote_id), ()) if each < place]
        _, seq = max(earlier, default=(0, None))
        return seq

    return [
        Message(
            seq,
            message_id,
            time,
            user_id,
            name,
            text,
            tuple(mentions.split()),
            quoted_seq(bot_id, quote_id, (time, seq)) if quote_id else None,
            speakers.of(user_id, is_speech),
        )
        for seq, time, bot_id, message_id, quote_id, user_id, name, text, mentions, is_speech in rows
    ]
