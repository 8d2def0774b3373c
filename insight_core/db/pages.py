"""Walking back through a chat's history, a page at a time."""

from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select, tuple_

from insight_core.base.messages.speakers import Speakers
from insight_core.db.chats import Chat
from insight_core.db.history import END_OF_TIME, IN_HISTORY, MESSAGES, Window, as_messages
from insight_core.db.schema.chat import messages


class Place(NamedTuple):
    """A message's place in time order."""

    time: int
    seq: int


BEGINNING, END = Place(-END_OF_TIME, 0), Place(END_OF_TIME, 0)

_PLACE = tuple_(messages.c.time, messages.c.seq)
_PLACES = (
    select(messages.c.time, messages.c.seq)
    # The "+ 0" keeps the planner on the time index.
    .where(IN_HISTORY, messages.c.seq + 0 <= bindparam("last_seq", type_=messages.c.seq.type))
    .order_by(messages.c.time.desc(), messages.c.seq.desc())
)
_BOUND = tuple_(bindparam("time", type_=messages.c.time.type), bindparam("seq", type_=messages.c.seq.type))
_NTH_NEWEST = _PLACES.limit(1).offset(bindparam("skip"))
_NEWEST_BEFORE = _PLACES.where(
    _PLACE < _BOUND,
    messages.c.time >= bindparam("since"),
    messages.c.seq + 0 > bindparam("after", type_=messages.c.seq.type),
).limit(1)
_PAGE = _PLACES.with_only_columns(*MESSAGES.selected_columns).limit(bindparam("count"))
_INSIDE = _PAGE.where(_PLACE <= _BOUND, messages.c.time >= bindparam("since"))
_CONTEXT = _PAGE.where(_PLACE < _BOUND)
_SENDER_NAMES = (
    select(messages.c.sender_name).where(IN_HISTORY, messages.c.time >= bindparam("since")).distinct()
)


def nth_newest(connection: Connection, chat: Chat, count: int) -> Place:
    """Where the chat's newest `count` messages begin."""
    if chat.last_seq <= count:
        return BEGINNING
    row = connection.execute(_NTH_NEWEST, _of(chat) | {"skip": count - 1}).first()
    return Place(*row) if row else BEGINNING


def newest_before(
    connection: Connection, chat: Chat, before: Place, since: Place, after_seq: int = 0
) -> Place | None:
    """The newest message between the two places that was stored after `after_seq`."""
    bounds = before._asdict() | {"since": since.time, "after": after_seq}
    row = connection.execute(_NEWEST_BEFORE, _of(chat) | bounds).first()
    return Place(*row) if row and Place(*row) >= since else None


def read_page(
    connection: Connection,
    chat: Chat,
    speakers: Speakers,
    newest: Place,
    since: Place,
    size: int,
    context: int,
) -> Window:
    """Up to `size` messages that end at `newest` and are not before `since`, and `context` more."""
    bounds = newest._asdict() | {"since": since.time, "count": size}
    inside = [row for row in connection.execute(_INSIDE, _of(chat) | bounds) if (row.time, row.seq) >= since]
    bounds = {"time": inside[-1].time, "seq": inside[-1].seq, "count": context}
    earlier = connection.execute(_CONTEXT, _of(chat) | bounds).all()
    return Window(as_messages(connection, chat, speakers, [*inside, *earlier][::-1]), len(earlier))


def sender_names(connection: Connection, chat: Chat, since: Place) -> list[str]:
    return list(connection.scalars(_SENDER_NAMES, {"chat": chat.id, "since": since.time}))


def _of(chat: Chat) -> dict[str, int]:
    return {"chat": chat.id, "last_seq": chat.last_seq}
