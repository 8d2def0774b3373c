"""Turning what was just committed into what the bot reacts to."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from chat_runtime.ingest.incoming import IncomingMessage
from insight_core.base.messages.model import Message
from insight_core.base.messages.speakers import Speakers
from insight_core.db.chats import bot_accounts
from insight_core.db.history import find_seq, read_by_seq
from insight_core.db.recording import Recorded
from insight_core.workspace import Workspace

_QUOTE_SKEW = 60  # our own messages carry this machine's time, which may be ahead of the platform's


class Arrival(NamedTuple):
    recorded: Recorded
    is_admin: bool
    answerable: bool


def to_incoming(workspace: Workspace, arrivals: Sequence[Arrival]) -> list[IncomingMessage]:
    settings = workspace.settings
    with workspace.store.read() as connection:
        own_bots = bot_accounts(connection)
        speakers = {
            chat_id: Speakers(own_bots, frozenset(settings.for_group(chat_id).other_bots))
            for chat_id in {each.recorded.chat.group_id for each in arrivals}
        }
        incoming = []
        # In a flood most quotes name a message of the same batch, which spares two queries each.
        earlier: dict[tuple[int, str, str | None], Message] = {}
        for arrival in arrivals:
            chat, _, seen = recorded = arrival.recorded
            who = speakers[chat.group_id]
            quoted = earlier.get((chat.id, seen.bot_id, seen.quote_id)) or _quoted(connection, who, recorded)
            message = earlier[chat.id, seen.bot_id, seen.message_id] = _message(who, recorded, quoted)
            incoming.append(
                IncomingMessage(
                    chat, seen.bot_id, message, quoted, seen.quote_id, arrival.is_admin, arrival.answerable
                )
            )
    return incoming


def _quoted(connection: Connection, speakers: Speakers, recorded: Recorded) -> Message | None:
    chat, seq, seen = recorded
    if not seen.quote_id:
        return None
    found = find_seq(connection, chat, seen.bot_id, seen.quote_id, seen.time + _QUOTE_SKEW)
    return read_by_seq(connection, chat, speakers, [found])[0] if found and found != seq else None


def _message(speakers: Speakers, recorded: Recorded, quoted: Message | None) -> Message:
    seen = recorded.raw_message
    return Message(
        recorded.seq,
        seen.message_id,
        seen.time,
        seen.user_id,
        seen.sender_name,
        seen.text,
        seen.mentions,
        quoted.seq if quoted else None,
        speakers.of(seen.user_id, seen.is_speech),
    )
