"""Where else a message's words are stored: our bots' replies, imported examples and pins."""

from collections import deque
from collections.abc import Collection

from sqlalchemy import Connection, select

from insight_core.base.clock import HOUR
from insight_core.base.messages.private import private_chat_id
from insight_core.base.messages.repeats import marks_of, runs_in
from insight_core.base.text import one_line
from insight_core.db.chats import BOT_ACCOUNTS, Chat, bot_accounts
from insight_core.db.database import insert_missing
from insight_core.db.decisions import Kind
from insight_core.db.history import AnyRow
from insight_core.db.memories import accounts_of, read_memories
from insight_core.db.schema.chat import STAND_IN, aliases, chats, messages
from insight_core.db.schema.decisions import decisions
from insight_core.db.schema.memory import memories, memory_sources
from insight_core.db.scope import Operator
from insight_core.models.memories import Layer, Memory

_MARGIN = 120  # seconds: clocks differ, and a reply or a pin follows its message by a moment
_IN_VIEW = 40  # messages: more than a prompt shows


def repeats_of(connection: Connection, chat: Chat, seq: int, until: int) -> dict[int, set[int]]:
    """By chat: the message, our answers to it, and what holds its words up to that time.

    What a member says in a group may come up in their private chat, so that is searched too.
    """
    said, bots = _read(connection, chat, seq), bot_accounts(connection)
    found = {chat.id: {seq}}
    if said.user_id in bots:
        return found
    theirs = [private_chat_id(bot, user) for bot in bots for user in accounts_of(connection, said.user_id)]
    places = [chat.id, *connection.scalars(select(chats.c.id).where(chats.c.group_id.in_(theirs)))]
    rows = connection.execute(
        select(messages).where(
            messages.c.chat_id.in_(places),
            messages.c.time.between(said.time - _MARGIN, max(said.time, until) + _MARGIN),
            messages.c.user_id.in_([*bots, said.user_id]),
        )
    ).all()
    ids, replies = _ids_of(connection, chat, said, rows), _replies_to(connection, chat, said)
    # Whoever recalls a line and sends it again, corrected, has taken back only the difference.
    resent = (row.text for row in rows if row.user_id == said.user_id and row.is_speech and row != said)
    marks = marks_of(said.text).difference(*map(runs_in, resent))
    for row in rows:
        if row.bot_id == STAND_IN:
            is_repeat = row.user_id == said.user_id and _bare(row.text) in _bare(said.text)
        elif row.user_id in bots and (row.time >= said.time or (row.chat_id == chat.id and row.seq > seq)):
            answers = row.chat_id == chat.id and (row.quote_id in ids or row.message_id in replies)
            is_repeat = answers or not marks.isdisjoint(runs_in(row.text))
        else:
            continue
        if is_repeat:
            found.setdefault(row.chat_id, set()).add(row.seq)
    return found


def repeats_of_members(connection: Connection, chat: Chat, accounts: Collection[str]) -> set[int]:
    """Our bots' lines that repeat these members, whoever they answered, and the repeats of those in turn."""
    column = messages.c
    spoken = select(column.seq, column.user_id, column.text).filter_by(chat_id=chat.id).order_by(column.seq)
    in_view, found = deque[tuple[int, set[int]]](), set[int]()
    for seq, user_id, text in connection.execute(
        spoken.where(column.user_id.in_(accounts) | column.user_id.in_(BOT_ACCOUNTS))
    ):
        while in_view and in_view[0][0] < seq - _IN_VIEW:
            in_view.popleft()
        if user_id in accounts:
            in_view.append((seq, marks_of(text)))
        elif in_view:
            runs = runs_in(text)
            if repeated := set[int]().union(*(marks & runs for _, marks in in_view)):
                in_view.append((seq, repeated))
                found.add(seq)
    return found


def tie_pins(connection: Connection, chat: Chat, seq: int) -> None:
    """A sidecar's host may ask for a pin before it passes on the message, and then the pin names none."""
    said = _read(connection, chat, seq)
    asked = pins_asked_for(connection, said.user_id, said.time, said.text)
    source = {"chat_id": chat.id, "seq": seq, "user_id": said.user_id}
    insert_missing(connection, memory_sources, [{"memory_id": each, **source} for each in asked])


def pins_asked_for(connection: Connection, user_id: str, time: int, text: str) -> list[int]:
    """Those that this message holds, and that do not name it as their source."""
    pins = loose_pins(connection, user_id, time - _MARGIN, time + _MARGIN)
    return [each.id for each in pins if each.text in one_line(text)]


def loose_pins(connection: Connection, user_id: str, since: float, until: float) -> list[Memory]:
    """That member's pins of this period that rest on no message, newest first."""
    column = memories.c
    has_source = select(memory_sources.c.seq).where(memory_sources.c.memory_id == column.id).exists()
    theirs = column.author == user_id, column.layer == Layer.EVENT.value, column.pinned
    return read_memories(connection, Operator(), *theirs, column.time.between(since, until), ~has_source)


def _read(connection: Connection, chat: Chat, seq: int) -> AnyRow:
    return connection.execute(select(messages).filter_by(chat_id=chat.id, seq=seq)).one()


def _ids_of(connection: Connection, chat: Chat, said: AnyRow, rows: Collection[AnyRow]) -> set[str]:
    """Those of its ids that these rows quote. Aliases have no index by message."""
    quoted = aliases.c.message_id.in_({row.quote_id for row in rows if row.quote_id})
    named = select(aliases.c.message_id).filter_by(chat_id=chat.id, seq=said.seq)
    return set(connection.scalars(named.where(quoted)))


def _replies_to(connection: Connection, chat: Chat, said: AnyRow) -> set[str]:
    """The ids of what was sent in the turns that it called for."""
    turns = select(decisions.c.message_seqs, decisions.c.reply_ids).filter_by(
        chat_id=chat.id, kind=Kind.WOKEN.value
    )
    since = connection.execute(turns.where(decisions.c.time.between(said.time - _MARGIN, said.time + HOUR)))
    return {reply for seqs, replies in since if said.seq in seqs for reply in replies}


def _bare(text: str) -> str:
    return "".join(text.split())
