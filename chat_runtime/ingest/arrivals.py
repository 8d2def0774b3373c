"""Turning what was just committed into what the bot reacts to."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from chat_runtime.ingest.incoming import IncomingMessage
from insight_core.base.messages.events import MessageEvent
from insight_core.base.messages.model import Message
from insight_core.base.messages.speakers import Speakers
from insight_core.base.settings import Settings
from insight_core.db.chats import bot_accounts
from insight_core.db.history import find_seq, read_by_seq
from insight_core.db.recording import Recorded

_QUOTE_SKEW = 60  # our own messages carry this machine's time, which may be ahead of the platform's


class Arrival(NamedTuple):
    recorded: Recorded
    event: MessageEvent
    answerable: bool


def read_incoming(
    connection: Connection, settings: Settings, arrivals: Sequence[Arrival]
) -> list[IncomingMessage]:
    own_bots = bot_accounts(connection)
    speakers = {
        chat_id: Speakers(own_bots, frozenset(settings.for_group(chat_id).other_bots))
        for chat_id in {each.recorded.chat.group_id for each in arrivals}
    }
    incoming = []
    # In a flood most quotes name a message of the same batch, which spares two queries each.
    earlier: dict[tuple[int, str, str | None], Message] = {}
    for recorded, event, answerable in arrivals:
        chat, raw = recorded.chat, recorded.raw_message
        who = speakers[chat.group_id]
        quoted = earlier.get((chat.id, raw.bot_id, raw.quote_id)) or _quoted(connection, who, recorded)
        message = earlier[chat.id, raw.bot_id, raw.message_id] = _message(who, recorded, quoted)
        incoming.append(
            IncomingMessage(
                chat, raw.bot_id, message, quoted, event.parts, event.role, answerable, event.group_name
            )
        )
    return incoming


def _quoted(connection: Connection, speakers: Speakers, recorded: Recorded) -> Message | None:
    chat, seq, raw = recorded
    if not raw.quote_id:
        return None
    found = find_seq(connection, chat, raw.bot_id, raw.quote_id, raw.time + _QUOTE_SKEW)
    return read_by_seq(connection, chat, speakers, [found])[0] if found and found != seq else None


def _message(speakers: Speakers, recorded: Recorded, quoted: Message | None) -> Message:
    raw = recorded.raw_message
    return Message(
        recorded.seq,
        raw.message_id,
        raw.time,
        raw.user_id,
        raw.sender_name,
        raw.text,
        raw.mentions,
        quoted.seq if quoted else None,
        speakers.of(raw.user_id, raw.is_speech),
    )
