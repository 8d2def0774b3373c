"""Cutting a chat's unread messages into batches. A batch is one bot's, from one chat, for one place."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from insight_core.base.clock import DAY, HOUR
from insight_core.base.messages.addressing import addressed_text, turns_to_bot
from insight_core.base.messages.model import Message
from insight_core.base.messages.private import private_peer
from insight_core.base.messages.times import redated
from insight_core.base.safety import safety_filter
from insight_core.base.settings import Settings
from insight_core.base.settings.memory import MemorySettings
from insight_core.db import Store
from insight_core.db.chats import Chat, all_chats, local_bots
from insight_core.db.extraction import Bookmark, bots_speaking, get_bookmark, unread_seqs
from insight_core.db.history import read_by_seq, speakers_of
from insight_core.db.scope import filing_place, place_of
from insight_core.memory.extraction.prefilter import is_worth_reading
from insight_core.models.memories import Place

_SCANNED_AT_ONCE = 500


@dataclass(frozen=True, slots=True)
class Line:
    message: Message
    spoken: str
    to_bot: bool


@dataclass(frozen=True)
class Stretch:
    """Unread messages, of which `lines` passed the filter. Once they are read, the bookmark is `then`."""

    chat: Chat
    lines: list[Line]
    before: Bookmark
    then: Bookmark
    is_last: bool

    def batches(self, owner: str | None) -> dict[Place, list[Line]]:
        """The owner's remarks get a request of their own, so that nothing filed in a group rests on them."""
        said_in, found = place_of(self.then.bot_id, self.chat.group_id), dict[Place, list[Line]]()
        for line in self.lines:
            found.setdefault(filing_place(said_in, line.message.user_id, owner), []).append(line)
        return found


def bookmarks_of(
    store: Store,
    settings: Settings,
    now: float,
    bot_id: str,
    group_id: str | None = None,
    *,
    history: bool = False,
) -> dict[Chat, Bookmark]:
    """The chats where this bot speaks or, for history, collects; longest-waiting first."""
    found = {}
    with store.read() as connection:
        bots = local_bots(connection)
        for chat in all_chats(connection):
            if group_id not in (None, chat.group_id) or (
                private_peer(chat.group_id) and chat.bot_id != bot_id
            ):
                continue
            by_default = {chat.bot_id} if history or settings.mode_of(chat.group_id).speaks else set()
            if bot_id in (bots_speaking(connection, chat, bots) or by_default):
                start = now - settings.memory.backlog_days * DAY
                found[chat] = get_bookmark(connection, chat, bot_id, start)
    return dict(sorted(found.items(), key=lambda item: item[1].served_at))


def stretches(
    store: Store, settings: Settings, chat: Chat, bookmark: Bookmark, now: float, *, history: bool
) -> Iterator[Stretch]:
    """Each is read only when asked for, and holds at most one batch's worth of lines."""
    size, lines, position = settings.memory.batch_messages, list[Line](), bookmark
    while True:
        with store.read() as connection:
            seqs = unread_seqs(connection, position, _SCANNED_AT_ONCE, history=history)
            lines += _lines(connection, settings, chat, bookmark.bot_id, seqs, now)
        if not seqs:
            break
        while len(lines) >= size:
            batch, lines = lines[:size], lines[size:]
            before, bookmark = bookmark, _moved(bookmark, batch[-1].message.seq, history)
            yield Stretch(chat, batch, before, bookmark, is_last=False)
        position = _moved(position, seqs[-1], history)
    if position != bookmark:
        yield Stretch(chat, lines, bookmark, position, is_last=True)


def is_ripe(stretch: Stretch, settings: MemorySettings, now: float) -> bool:
    """A small batch waits for company, but not for long."""
    if not (stretch.is_last and stretch.lines):
        return True
    waited = now - min(line.message.time for line in stretch.lines)
    return waited >= settings.hold_hours * HOUR


def _lines(
    connection: Connection, settings: Settings, chat: Chat, bot_id: str, seqs: list[int], now: float
) -> list[Line]:
    own = settings.for_group(chat.group_id)
    speakers, safety = speakers_of(connection, own.other_bots), safety_filter(own.blocklist)
    names = own.persona.names
    messages = sorted(read_by_seq(connection, chat, speakers, seqs), key=lambda message: message.seq)
    ours = {message.seq for message in messages if message.user_id == bot_id}
    found = []
    for message in redated(messages, now):  # a memory takes its date from them
        spoken = addressed_text(message.text, names)
        to_bot = turns_to_bot(message, bot_id, ours, names) or private_peer(chat.group_id) is not None
        if is_worth_reading(message, spoken, safety, to_bot=to_bot):
            found.append(Line(message, spoken, to_bot))
    return found


def _moved(bookmark: Bookmark, seq: int, history: bool) -> Bookmark:
    return replace(bookmark, history_seq=seq) if history else replace(bookmark, live_seq=seq)
