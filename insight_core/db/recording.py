"""Storing raw messages, each message once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select

from insight_core.base.messages.ids import numeric_order
from insight_core.base.messages.matching import (
    CLOCK_SKEW,
    Delivery,
    DuplicateFinder,
    Source,
    Stored,
    minute_start,
    possible_times,
    resaved,
)
from insight_core.base.messages.model import RawMessage
from insight_core.base.settings import Settings
from insight_core.db.chats import Chat, add_local_bots, find_chat, lock_chats
from insight_core.db.database import Store
from insight_core.db.erased_names import note_refused_names
from insight_core.db.erasures import without_forgotten
from insight_core.db.opt_outs import read_refusals
from insight_core.db.retractions import enforce, recalled_in, retractions_of
from insight_core.db.schema.chat import STAND_IN, aliases, chats, messages

# About 40 ms of work, so that other writers never wait long.
_ROWS_PER_TRANSACTION = 2000
_CHATS_PER_TRANSACTION = 200
_TIMES_PER_QUERY = 10_000

Row = dict[str, Any]

_ADVANCE_CHAT = chats.update().where(chats.c.id == bindparam("chat"))
_ADD_QUOTE = messages.update().where(
    messages.c.chat_id == bindparam("chat"),
    messages.c.seq == bindparam("number"),
    messages.c.quote_id.is_(None),
)
_DELIVERIES = (
    select(aliases.c.seq, aliases.c.bot_id, aliases.c.message_id, aliases.c.time, messages.c.user_id)
    .join(messages, (messages.c.chat_id == aliases.c.chat_id) & (messages.c.seq == aliases.c.seq))
    .where(aliases.c.chat_id == bindparam("chat"), aliases.c.message_id.in_(bindparam("ids")))
)
_AT_TIMES = select(*(messages.c[name] for name in Stored._fields)).where(
    messages.c.chat_id == bindparam("chat"),
    messages.c.time.in_(bindparam("times")),
    messages.c.bot_id != STAND_IN,
)


class Recorded(NamedTuple):
    chat: Chat
    seq: int
    raw_message: RawMessage


def record(
    store: Store, settings: Settings, raw_messages: Sequence[RawMessage], source: Source
) -> list[Recorded]:
    """Store and commit them. Returns those that were new."""
    return list(record_gradually(store, settings, raw_messages, source))


def record_gradually(
    store: Store, settings: Settings, raw_messages: Sequence[RawMessage], source: Source
) -> Iterator[Recorded]:
    """Yields each new message once it is committed, so the caller knows of it even if a later one fails."""
    by_group: defaultdict[str, list[RawMessage]] = defaultdict(list)
    for raw_message in raw_messages:
        by_group[raw_message.group_id].append(raw_message)
    bots = {group: {raw_message.bot_id for raw_message in seen} for group, seen in by_group.items()}
    collectors = {
        group: settings.for_group(group).collector or min(bots[group], key=numeric_order)
        for group in by_group
    }
    for offered in _batches(by_group):
        with source.transaction() as claims, store.write() as connection:
            if not (batch := _admitted(connection, offered)):
                continue
            add_local_bots(connection, {bot for group in batch for bot in bots[group]})
            changes = _Changes(source.is_live)
            locked = lock_chats(connection, {group: collectors[group] for group in batch})
            for group, chat in locked.items():
                changes.take(connection, chat, batch[group], claims)
            changes.apply(connection)
            recalled = _blank_recalled(connection, locked, batch)
        yield from (each for each in changes.recorded if (each.chat.id, each.seq) not in recalled)


def _blank_recalled(
    connection: Connection, locked: dict[str, Chat], batch: dict[str, list[RawMessage]]
) -> set[tuple[int, int]]:
    """Those whose recall came first, by chat and number. Their words are never committed."""
    oldest = min(raw_message.time for seen in batch.values() for raw_message in seen)
    recalled = set[tuple[int, int]]()
    for group in recalled_in(connection, batch, oldest):
        named = retractions_of(connection, group, {raw_message.message_id for raw_message in batch[group]})
        recalled.update((locked[group].id, seq) for seq in enforce(connection, locked[group], named))
    return recalled


def _admitted(connection: Connection, batch: dict[str, list[RawMessage]]) -> dict[str, list[RawMessage]]:
    """Asked in the transaction that stores them, so that none slips past an erasure that is beginning."""
    if not (listed := read_refusals(connection)):
        return batch
    admitted = {group: without_forgotten(seen, listed) for group, seen in batch.items()}
    for group, seen in batch.items():
        if len(admitted[group]) < len(seen):
            note_refused_names(connection, seen, listed)
    return {group: kept for group, kept in admitted.items() if kept}


def _batches(by_group: dict[str, list[RawMessage]]) -> Iterator[dict[str, list[RawMessage]]]:
    """A chat's rows stay together, so that each transaction touches few pages."""
    batch: dict[str, list[RawMessage]] = {}
    size = 0
    for group, seen in by_group.items():
        for part in batched(seen, _ROWS_PER_TRANSACTION):
            if size + len(part) > _ROWS_PER_TRANSACTION or len(batch) == _CHATS_PER_TRANSACTION:
                yield batch
                batch, size = {}, 0
            batch[group] = list(part)
            size += len(part)
    if batch:
        yield batch


@dataclass
class _Changes:
    """The rows of one transaction, gathered so that each table is written once."""

    is_live: bool
    recorded: list[Recorded] = field(default_factory=list)
    aliases: list[Row] = field(default_factory=list)
    quotes: list[Row] = field(default_factory=list)
    chats: list[Row] = field(default_factory=list)

    def take(self, connection: Connection, chat: Chat, seen: list[RawMessage], source: Source) -> None:
        delivered, duplicates = overlap(connection, chat, seen)
        for raw_message in seen if delivered else ():
            # A redelivery claims its message first, or a real repeat listed before it would take it.
            if (seq := delivered.get(_delivery(raw_message))) is not None:
                source.claim(raw_message, seq)
        last_seq = chat.last_seq
        for raw_message in seen:
            delivery = _delivery(raw_message)
            if delivery in delivered:
                continue
            seq = duplicates.match(raw_message, source)
            if seq is None:
                seq = last_seq = last_seq + 1
                duplicates.add(Stored.of(seq, raw_message))
                self.recorded.append(Recorded(chat, seq, raw_message))
            elif raw_message.quote_id:  # this source may know a link that the first one lacked
                self.quotes.append({"chat": chat.id, "number": seq, **_platform_ids(raw_message)})
            delivered[delivery] = seq
            source.claim(raw_message, seq)
            self.aliases.append(
                {
                    "chat_id": chat.id,
                    "message_id": raw_message.message_id,
                    "bot_id": raw_message.bot_id,
                    "seq": seq,
                    "time": raw_message.time,
                }
            )
        if last_seq > chat.last_seq:
            newest = max(chat.newest_time, *(raw_message.time for raw_message in seen))
            self.chats.append({"chat": chat.id, "last_seq": last_seq, "newest_time": newest})

    def apply(self, connection: Connection) -> None:
        for statement, rows in (
            (messages.insert(), [_message_row(*each, self.is_live) for each in self.recorded]),
            (aliases.insert(), self.aliases),
            (_ADD_QUOTE, self.quotes),
            (_ADVANCE_CHAT, self.chats),
        ):
            if rows:
                connection.execute(statement, rows)


def overlap(
    connection: Connection, chat: Chat, seen: list[RawMessage]
) -> tuple[dict[Delivery, int], DuplicateFinder]:
    """What is already stored around these messages. Those past the chat's newest need no lookup."""
    old = [
        each
        for each in seen
        if each.time <= chat.newest_time + CLOCK_SKEW or minute_start(each.time) == chat.newest_time
    ]
    if not old:
        return {}, DuplicateFinder(())
    rows = connection.execute(_DELIVERIES, {"chat": chat.id, "ids": [each.message_id for each in old]})
    delivered = {Delivery(*delivery): seq for seq, *delivery in rows}
    unknown = [each for each in old if _delivery(each) not in delivered]
    delivered |= resaved([_delivery(each) for each in unknown], delivered)
    times = {time for each in unknown if _delivery(each) not in delivered for time in possible_times(each)}
    nearby = (
        row
        for part in batched(times, _TIMES_PER_QUERY)
        for row in connection.execute(_AT_TIMES, {"chat": chat.id, "times": part})
    )
    return delivered, DuplicateFinder(sorted(Stored(*row) for row in nearby))


def time_stored(connection: Connection, raw_message: RawMessage, since: int) -> int | None:
    """When its account last showed its sender's message of this id, for one whose own stamp is no help."""
    if (chat := find_chat(connection, raw_message.group_id)) is None:
        return None
    rows = connection.execute(_DELIVERIES, {"chat": chat.id, "ids": [raw_message.message_id]})
    theirs = (row for row in rows if (row.bot_id, row.user_id) == (raw_message.bot_id, raw_message.user_id))
    return max((row.time for row in theirs if row.time >= since), default=None)


def _delivery(raw_message: RawMessage) -> Delivery:
    return Delivery(raw_message.bot_id, raw_message.message_id, raw_message.time, raw_message.user_id)


def _platform_ids(raw_message: RawMessage) -> Row:
    return {
        "bot_id": raw_message.bot_id,
        "message_id": raw_message.message_id,
        "quote_id": raw_message.quote_id,
    }


def _message_row(chat: Chat, seq: int, raw_message: RawMessage, is_live: bool) -> Row:
    return {
        "chat_id": chat.id,
        "seq": seq,
        "time": raw_message.time,
        **_platform_ids(raw_message),
        "user_id": raw_message.user_id,
        "sender_name": raw_message.sender_name,
        "text": raw_message.text,
        "mentions": " ".join(raw_message.mentions),
        "is_speech": raw_message.is_speech,
        "is_live": is_live,
        "lacks_seconds": raw_message.lacks_seconds,
    }
