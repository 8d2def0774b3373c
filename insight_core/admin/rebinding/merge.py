"""Merging one chat into another. Its messages get new numbers there, and all that cites them follows."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, RowMapping, Table, select

from insight_core.base.errors import InputError
from insight_core.base.messages.matching import Delivery, Source
from insight_core.base.messages.model import RawMessage
from insight_core.db.chats import Chat
from insight_core.db.database import insert_missing
from insight_core.db.recording import overlap
from insight_core.db.retractions import add_withdrawals, take_back
from insight_core.db.rulings import Ruling, read_rulings
from insight_core.db.schema.chat import IS_BLANK, STAND_IN, aliases, chats, messages
from insight_core.db.schema.decisions import decisions
from insight_core.db.schema.experiment import exposures
from insight_core.db.schema.extraction import bookmarks
from insight_core.db.schema.lexicon import gloss_sources, glosses, lexicon_progress
from insight_core.db.schema.memory import memory_sources
from insight_core.db.schema.openings import openings
from insight_core.db.schema.retraction import withdrawals
from insight_core.db.schema.style import pairs, progress
from insight_core.models.labels import Labeller

_PAGE_ROWS = 2000
# Those that point at others come first.
_EMPTIED = (pairs, aliases, messages, memory_sources, gloss_sources, glosses, openings, withdrawals)
_DISCARDED = (bookmarks, lexicon_progress, progress)


def merge_chat(connection: Connection, chat: Chat, target: Chat) -> dict[int, int]:
    """Returns each message's new number; for a reply, the one that its example now goes by.

    Rulings and decisions are left under `chat` for the caller, who renames the examples in them.
    """
    _refuse_what_cannot_merge(connection, chat, target)
    merge = _Merge(connection, chat, target)
    merge.copy(aliases, "seq")
    merge.copy(memory_sources, "seq")
    merge.copy(openings, "after_seq")
    merge.copy_glosses()
    merge.renumber_decisions()
    replies = merge.copy_pairs()
    merge.take_back_recalled()
    for table in (*_EMPTIED, *_DISCARDED):
        connection.execute(table.delete().filter_by(chat_id=chat.id))
    return merge.seqs | replies


def _refuse_what_cannot_merge(connection: Connection, chat: Chat, target: Chat) -> None:
    refusal = f"Cannot merge {chat.group_id} into {target.group_id}, so nothing was changed"
    if connection.scalar(select(exposures.c.turn_id).filter_by(chat_id=chat.id).limit(1)):
        raise InputError(
            f"{refusal}: the bot has replied in it, and two experiments do not add up to one. If it has not "
            "replied in the other, rebind that one to this, and then this one again."
        )
    if read_rulings(connection, chat.id)[Ruling.PIN]:
        raise InputError(
            f"{refusal}: it is rolled back. Run `insight rollback {chat.group_id} --undo` first."
        )


class _Merge:
    def __init__(self, connection: Connection, chat: Chat, target: Chat) -> None:
        self.seqs: dict[int, int] = {}
        self._connection = connection
        self._chat = chat
        self._target = target
        self._last_seq = target.last_seq
        source = Source()
        for page in self._pages(messages):
            self._copy_messages(page, source)
        ends = {"last_seq": self._last_seq, "newest_time": max(chat.newest_time, target.newest_time)}
        connection.execute(chats.update().filter_by(id=target.id).values(ends))

    def copy(self, table: Table, seq_column: str) -> None:
        for page in self._pages(table):
            insert_missing(self._connection, table, [self._renumbered(row, seq_column) for row in page])

    def copy_glosses(self) -> None:
        """A term that both have explained keeps the target's meaning, and the sources of both."""
        insert_missing(
            self._connection,
            glosses,
            [self._renumbered(row) for page in self._pages(glosses) for row in page],
        )
        self.copy(gloss_sources, "seq")

    def renumber_decisions(self) -> None:
        for row in (row for page in self._pages(decisions) for row in page):
            cited = [self.seqs[seq] for seq in row["message_seqs"] if seq in self.seqs]
            values = {"topic": self.seqs.get(row["topic"]), "message_seqs": cited}
            self._connection.execute(decisions.update().filter_by(id=row["id"]).values(values))

    def copy_pairs(self) -> dict[int, int]:
        """Where both have a pair, the target's stays, unless only the other's label was paid for."""
        replies = {}
        for row in (row for page in self._pages(pairs) for row in page):
            pair = self._renumbered(row, "reply_seq", "trigger_seq")
            twin = self._twin(pair)
            if twin is None or (_is_paid_for(pair) and not _is_paid_for(twin)):
                if twin:
                    pair["reply_seq"] = twin["reply_seq"]
                    self._connection.execute(
                        pairs.delete().filter_by(chat_id=self._target.id, reply_seq=twin["reply_seq"])
                    )
                insert_missing(self._connection, pairs, [pair])
            replies[row["reply_seq"]] = (twin or pair)["reply_seq"]
        return replies

    def take_back_recalled(self) -> None:
        """A message that either side knows as recalled goes, with whatever the other side made of it."""
        connection, target = self._connection, self._target
        blank = set(connection.scalars(select(messages.c.seq).filter_by(chat_id=target.id).where(IS_BLANK)))
        for row in (row for page in self._pages(messages) for row in page):
            seq = self.seqs[row["seq"]]
            if seq in blank and _is_blank(row):
                add_withdrawals(connection, target.id, [seq])  # in case one of them was cut short
            elif seq in blank or _is_blank(row):
                # Its words, from whichever side has them, tell what repeats it.
                words = messages.update().filter_by(chat_id=target.id, seq=seq, text="")
                connection.execute(words.values(text=row["text"]))
                take_back(connection, target, seq, row["time"])

    def _copy_messages(self, page: Sequence[RowMapping], source: Source) -> None:
        names = ("bot_id", "message_id", "time", "user_id", "sender_name", "text", "lacks_seconds")
        seen = [RawMessage(group_id=self._target.group_id, **{n: row[n] for n in names}) for row in page]
        delivered, duplicates = overlap(self._connection, self._target, seen)
        known = [delivered.get(Delivery(s.bot_id, s.message_id, s.time, s.user_id)) for s in seen]
        for raw_message, seq in zip(seen, known, strict=True):
            if seq:  # claimed first, or a real repeat listed before it would take it
                source.claim(raw_message, seq)
        for index in sorted(range(len(page)), key=lambda index: _is_blank(page[index])):
            # The blank ones last: they match any words, and must not take another's.
            match = duplicates.match_blank if _is_blank(page[index]) else duplicates.match
            if not known[index] and seen[index].bot_id != STAND_IN and (seq := match(seen[index], source)):
                source.claim(seen[index], seq)
                known[index] = seq
        new = []
        for row, raw_message, seq in zip(page, seen, known, strict=True):
            if seq is None:
                seq = self._last_seq = self._last_seq + 1
                # As history, or extraction would take it for news and pay to read it again.
                new.append({**row, "chat_id": self._target.id, "seq": seq, "is_live": False})
            elif row["quote_id"]:
                unlinked = messages.update().filter_by(chat_id=self._target.id, seq=seq, quote_id=None)
                self._connection.execute(
                    unlinked.values({n: row[n] for n in ("bot_id", "message_id", "quote_id")})
                )
            source.claim(raw_message, seq)
            self.seqs[row["seq"]] = seq
        insert_missing(self._connection, messages, new)

    def _twin(self, pair: Mapping[str, Any]) -> dict[str, Any] | None:
        """An imported example may stand on other rows than the message that it is of."""
        of_target = select(pairs).filter_by(chat_id=self._target.id)
        same_words = {name: pair[name] for name in ("time", "reply_user_id", "reply_text", "trigger_text")}
        for query in (of_target.filter_by(reply_seq=pair["reply_seq"]), of_target.filter_by(**same_words)):
            if row := self._connection.execute(query).mappings().first():
                return dict(row)
        return None

    def _renumbered(self, row: RowMapping, *seq_columns: str) -> dict[str, Any]:
        """A message that is gone becomes 0, which names none."""
        numbers = {name: row[name] and self.seqs.get(row[name], 0) for name in seq_columns}
        return {**row, "chat_id": self._target.id, **numbers}

    def _pages(self, table: Table) -> Iterator[Sequence[RowMapping]]:
        query = select(table).filter_by(chat_id=self._chat.id).order_by(*table.primary_key)
        return self._connection.execute(query.execution_options(yield_per=_PAGE_ROWS)).mappings().partitions()


def _is_blank(message: RowMapping) -> bool:
    return not (message["text"] or message["is_speech"])


def _is_paid_for(pair: Mapping[str, Any]) -> bool:
    return pair["labeller"] not in {None, Labeller.LOCAL}
