"""Storing sightings, each message once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select

from insight_core.messages.ids import numeric_order
from insight_core.messages.matching import CLOCK_SKEW, Delivery, Lookalikes, Source, Stored
from insight_core.messages.model import Sighting
from insight_core.settings import Settings
from insight_core.store.chats import Chat, add_local_bots, lock_chats
from insight_core.store.database import Store
from insight_core.store.erasures import read_erasures, without_forgotten
from insight_core.store.schema.chat import STAND_IN, aliases, chats, messages

# About 40 ms of work, so that other writers never wait long.
_ROWS_PER_TRANSACTION = 2000
_CHATS_PER_TRANSACTION = 200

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
    sighting: Sighting


def record(store: Store, settings: Settings, sightings: Sequence[Sighting], source: Source) -> list[Recorded]:
    """Store and commit the sightings. Returns those that were new messages."""
    return list(record_gradually(store, settings, sightings, source))


def record_gradually(
    store: Store, settings: Settings, sightings: Sequence[Sighting], source: Source
) -> Iterator[Recorded]:
    """Yields each new message once it is committed, so the caller knows of it even if a later one fails."""
    by_group: defaultdict[str, list[Sighting]] = defaultdict(list)
    for sighting in sightings:
        by_group[sighting.group_id].append(sighting)
    bots = {group: {sighting.bot_id for sighting in seen} for group, seen in by_group.items()}
    collectors = {
        group: settings.for_group(group).collector or min(bots[group], key=numeric_order)
        for group in by_group
    }
    for offered in _batches(by_group):
        with store.write() as connection:
            if not (batch := _admitted(connection, offered)):
                continue
            add_local_bots(connection, {bot for group in batch for bot in bots[group]})
            changes, claims = _Changes(source.is_live), _Claims(source)
            for group, chat in lock_chats(connection, {group: collectors[group] for group in batch}).items():
                changes.take(connection, chat, batch[group], claims)
            changes.apply(connection)
        claims.keep()
        yield from changes.recorded


def _admitted(connection: Connection, batch: dict[str, list[Sighting]]) -> dict[str, list[Sighting]]:
    """Asked in the transaction that stores them, so that none slips past an erasure that is beginning."""
    if not (listed := read_erasures(connection)):
        return batch
    return {group: kept for group, seen in batch.items() if (kept := without_forgotten(seen, listed))}


def _batches(by_group: dict[str, list[Sighting]]) -> Iterator[dict[str, list[Sighting]]]:
    """A chat's rows stay together, so that each transaction touches few pages."""
    batch: dict[str, list[Sighting]] = {}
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


class _Claims(Source):
    """One transaction's claims. Kept after a rollback, they would turn the retry into a real repeat."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._made: dict[tuple[str, str, int], Sighting] = {}

    def has_shown(self, sighting: Sighting, seq: int) -> bool:
        made = (sighting.bot_id, sighting.group_id, seq) in self._made
        return made or self._source.has_shown(sighting, seq)

    def claim(self, sighting: Sighting, seq: int) -> None:
        self._made[sighting.bot_id, sighting.group_id, seq] = sighting

    def keep(self) -> None:
        for (_, _, seq), sighting in self._made.items():
            self._source.claim(sighting, seq)


@dataclass
class _Changes:
    """The rows of one transaction, gathered so that each table is written once."""

    is_live: bool
    recorded: list[Recorded] = field(default_factory=list)
    aliases: list[Row] = field(default_factory=list)
    quotes: list[Row] = field(default_factory=list)
    chats: list[Row] = field(default_factory=list)

    def take(self, connection: Connection, chat: Chat, seen: list[Sighting], source: Source) -> None:
        delivered, lookalikes = overlap(connection, chat, seen)
        for sighting in seen if delivered else ():
            # A redelivery claims its message first, or a real repeat listed before it would take it.
            if (seq := delivered.get(_delivery(sighting))) is not None:
                source.claim(sighting, seq)
        last_seq = chat.last_seq
        for sighting in seen:
            delivery = _delivery(sighting)
            if delivery in delivered:
                continue
            seq = lookalikes.match(sighting, source)
            if seq is None:
                seq = last_seq = last_seq + 1
                lookalikes.add(Stored(seq, sighting.bot_id, sighting.time, sighting.user_id, sighting.text))
                self.recorded.append(Recorded(chat, seq, sighting))
            elif sighting.quote_id:  # this source may know a link that the first one lacked
                self.quotes.append({"chat": chat.id, "number": seq, **_platform_ids(sighting)})
            delivered[delivery] = seq
            source.claim(sighting, seq)
            self.aliases.append(
                {
                    "chat_id": chat.id,
                    "message_id": sighting.message_id,
                    "bot_id": sighting.bot_id,
                    "seq": seq,
                    "time": sighting.time,
                }
            )
        if last_seq > chat.last_seq:
            newest = max(chat.newest_time, *(sighting.time for sighting in seen))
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
    connection: Connection, chat: Chat, seen: list[Sighting]
) -> tuple[dict[Delivery, int], Lookalikes]:
    """What is already stored around these sightings. Those past the chat's newest need no lookup."""
    old = [sighting for sighting in seen if sighting.time <= chat.newest_time + CLOCK_SKEW]
    if not old:
        return {}, Lookalikes(())
    rows = connection.execute(_DELIVERIES, {"chat": chat.id, "ids": [each.message_id for each in old]})
    delivered = {Delivery(*delivery): seq for seq, *delivery in rows}
    times = {
        sighting.time + skew
        for sighting in old
        if _delivery(sighting) not in delivered
        for skew in range(-CLOCK_SKEW, CLOCK_SKEW + 1)
    }
    nearby = connection.execute(_AT_TIMES, {"chat": chat.id, "times": list(times)}) if times else ()
    return delivered, Lookalikes(sorted(Stored(*row) for row in nearby))


def _delivery(sighting: Sighting) -> Delivery:
    return Delivery(sighting.bot_id, sighting.message_id, sighting.time, sighting.user_id)


def _platform_ids(sighting: Sighting) -> Row:
    return {"bot_id": sighting.bot_id, "message_id": sighting.message_id, "quote_id": sighting.quote_id}


def _message_row(chat: Chat, seq: int, sighting: Sighting, is_live: bool) -> Row:
    return {
        "chat_id": chat.id,
        "seq": seq,
        "time": sighting.time,
        **_platform_ids(sighting),
        "user_id": sighting.user_id,
        "sender_name": sighting.sender_name,
        "text": sighting.text,
        "mentions": " ".join(sighting.mentions),
        "is_speech": sighting.is_speech,
        "is_live": is_live,
    }
