"""The list of recalls, and blanking the messages that it names, whichever of the two is stored first."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from itertools import batched
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from insight_core.base.clock import DAY
from insight_core.base.files import digest
from insight_core.db.chats import Chat
from insight_core.db.database import insert_missing, upsert
from insight_core.db.repeats import repeats_of, tie_pins
from insight_core.db.schema.chat import IS_BLANK, STAND_IN, aliases, messages
from insight_core.db.schema.retraction import retractions, withdrawals
from insight_core.db.traces import blank_messages

OWN_CLOCK_SKEW = 60  # our own messages carry this machine's time, which may be ahead of the platform's
_IN_CLAUSE = 5000

_WITH_ALIASES = aliases.join(
    messages, (messages.c.chat_id == aliases.c.chat_id) & (messages.c.seq == aliases.c.seq)
)
_SIGHTINGS = (
    select(aliases.c.time, aliases.c.seq, aliases.c.bot_id, aliases.c.message_id, IS_BLANK)
    .select_from(_WITH_ALIASES)
    .where(aliases.c.chat_id == bindparam("chat"), aliases.c.message_id.in_(bindparam("ids")))
)
_RECALLED_IN = (
    select(retractions.c.chat_key)
    .where(retractions.c.chat_key.in_(bindparam("keys")), retractions.c.time >= bindparam("since"))
    .distinct()
)


class Sighting(NamedTuple):
    """A stored message, under one account's id for it."""

    time: int
    seq: int
    bot_id: str
    message_id: str
    is_blank: bool


@dataclass(frozen=True, slots=True)
class Retraction:
    chat_key: str
    time: int
    bot_id: str
    message_id: str
    said_at: int | None = None  # the message's own time, if it was known when the recall came
    pin_id: int | None = None  # the memory that it asked for, where the message itself was never stored

    def names(self, bot_id: str, message_id: str, time: int) -> bool:
        """Ids repeat, so the time has to fit too."""
        if (bot_id, message_id) != (self.bot_id, self.message_id):
            return False
        if self.said_at is None or self.pin_id:
            return time <= self.time + OWN_CLOCK_SKEW
        return time == self.said_at

    def target(self, sightings: Iterable[Sighting]) -> Sighting | None:
        """The latest that fits, unless it has taken one of them before."""
        fitting = [each for each in sightings if self.names(each.bot_id, each.message_id, each.time)]
        taken = [each for each in fitting if each.is_blank and self.said_at]
        return max(taken or fitting, default=None)


@lru_cache(maxsize=4096)
def chat_key(chat_id: str) -> str:
    """A private chat's id names its member, and the list outlives their erasure."""
    return digest(f"chat:{chat_id}".encode())


def add_retractions(connection: Connection, listed: Iterable[Retraction]) -> list[Retraction]:
    """Returns those that were new."""
    insert = upsert(connection, retractions).on_conflict_do_nothing().returning(*retractions.c)
    rows = [asdict(each) for each in listed]
    return [Retraction(*row) for row in connection.execute(insert, rows)] if rows else []


def copy_retractions(connection: Connection, old: str, new: str) -> None:
    """For a chat's new id. The old entries stay, for the backups that go by the old one."""
    add_retractions(
        connection, (replace(each, chat_key=chat_key(new)) for each in retractions_of(connection, old))
    )


def copy_retractions_of_bot(connection: Connection, old: str, new: str) -> None:
    rows = connection.execute(select(retractions).filter_by(bot_id=old)).all()
    add_retractions(connection, (replace(Retraction(*row), bot_id=new) for row in rows))


def read_retractions(connection: Connection) -> list[Retraction]:
    return [Retraction(*row) for row in connection.execute(select(retractions))]


def recalled_in(connection: Connection, chat_ids: Iterable[str], since: int) -> list[str]:
    """Those of the chats with a recall that could name a message of that time or later."""
    by_key = {chat_key(each): each for each in chat_ids}
    found = connection.scalars(_RECALLED_IN, {"keys": [*by_key], "since": since - OWN_CLOCK_SKEW})
    return [by_key[key] for key in found]


def retractions_of(
    connection: Connection, chat_id: str, ids: Collection[str] | None = None
) -> list[Retraction]:
    query = select(retractions).filter_by(chat_key=chat_key(chat_id))
    named = query if ids is None else query.where(retractions.c.message_id.in_(ids))
    return [Retraction(*row) for row in connection.execute(named)]


def blank_as_retractions(connection: Connection, chat: Chat) -> list[Retraction]:
    """One for each id of each blank message, however it came to be blank. It reads the whole chat."""
    query = select(aliases.c.time, aliases.c.bot_id, aliases.c.message_id).select_from(_WITH_ALIASES)
    rows = connection.execute(query.where(aliases.c.chat_id == chat.id, IS_BLANK))
    return [Retraction(chat_key(chat.group_id), *row, said_at=row.time) for row in rows]


def sightings(connection: Connection, chat: Chat, ids: Collection[str]) -> Mapping[str, list[Sighting]]:
    """By message id."""
    found = defaultdict[str, list[Sighting]](list)
    for part in batched(ids, _IN_CLAUSE):
        for row in connection.execute(_SIGHTINGS, {"chat": chat.id, "ids": part}):
            found[row.message_id].append(Sighting(*row))
    return found


def enforce(connection: Connection, chat: Chat, listed: Sequence[Retraction]) -> set[int]:
    """Blank what these recalls name, and whatever repeats it. Returns the named that still had words."""
    seen, taken = sightings(connection, chat, {each.message_id for each in listed}), set[int]()
    for each in listed:
        if target := each.target(seen.get(each.message_id, ())):
            named = set() if target.is_blank else {target.seq}
        else:
            named = _stand_ins(connection, chat, each)
        for seq in named - taken:
            take_back(connection, chat, seq, each.time)
        taken |= named
    return taken


def take_back(connection: Connection, chat: Chat, seq: int, time: int) -> None:
    """Blank one message that was recalled at `time`. Only until then can its words say what repeats it."""
    tie_pins(connection, chat, seq)
    for chat_id, seqs in repeats_of(connection, chat, seq, time).items():
        blank_messages(connection, chat_id, seqs)
        add_withdrawals(connection, chat_id, seqs)


def add_withdrawals(connection: Connection, chat_id: int, seqs: Iterable[int]) -> None:
    insert_missing(connection, withdrawals, [{"chat_id": chat_id, "seq": seq} for seq in seqs])


def read_withdrawals(connection: Connection) -> dict[int, set[int]]:
    """By chat."""
    found = defaultdict[int, set[int]](set)
    for chat_id, seq in connection.execute(select(withdrawals)):
        found[chat_id].add(seq)
    return dict(found)


def remove_withdrawals(connection: Connection, chat_id: int, seqs: Iterable[int]) -> None:
    done = withdrawals.delete().filter_by(chat_id=chat_id, seq=bindparam("number"))
    connection.execute(done, [{"number": seq} for seq in seqs])


def is_retracted(connection: Connection, chat: Chat, bot_id: str, message_id: str, since: int) -> bool:
    """For a message that is not stored, and whose time is only roughly known."""
    named = select(retractions.c.time).filter_by(
        chat_key=chat_key(chat.group_id), bot_id=bot_id, message_id=message_id
    )
    return connection.execute(named.where(retractions.c.time >= since)).first() is not None


def any_blank(connection: Connection, chat: Chat, seqs: Collection[int]) -> bool:
    blank = select(messages.c.seq).filter_by(chat_id=chat.id).where(messages.c.seq.in_(seqs), IS_BLANK)
    return connection.execute(blank.limit(1)).first() is not None


def _stand_ins(connection: Connection, chat: Chat, retraction: Retraction) -> set[int]:
    """An imported example may hold a message that no account saw. Such a row has its id, but no alias."""
    lately = messages.c.time.between(retraction.time - DAY, retraction.time + OWN_CLOCK_SKEW)
    named = select(messages.c.seq).filter_by(chat_id=chat.id, message_id=retraction.message_id)
    return set(connection.scalars(named.where(messages.c.bot_id == STAND_IN, lately, ~IS_BLANK)))
