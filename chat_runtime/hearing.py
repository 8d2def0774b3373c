"""Turning what was just committed into what the bot reacts to."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from chat_runtime.heard import Heard
from insight_core.messages.model import Message
from insight_core.messages.speakers import Speakers
from insight_core.store.chats import local_bots
from insight_core.store.history import find_seq, read_by_seq
from insight_core.store.recording import Recorded
from insight_core.workspace import Workspace

_QUOTE_SKEW = 60  # our own messages carry this machine's time, which may be ahead of the platform's


class Arrival(NamedTuple):
    recorded: Recorded
    is_admin: bool
    answerable: bool


def hear(workspace: Workspace, arrivals: Sequence[Arrival]) -> list[Heard]:
    settings = workspace.settings
    with workspace.store.read() as connection:
        own_bots = local_bots(connection)
        speakers = {
            chat_id: Speakers(own_bots, frozenset(settings.for_group(chat_id).other_bots))
            for chat_id in {each.recorded.chat.group_id for each in arrivals}
        }
        return [_heard(connection, speakers[each.recorded.chat.group_id], each) for each in arrivals]


def _heard(connection: Connection, speakers: Speakers, arrival: Arrival) -> Heard:
    chat, seq, seen = arrival.recorded
    quoted_seq = (
        find_seq(connection, chat, seen.bot_id, seen.quote_id, seen.time + _QUOTE_SKEW)
        if seen.quote_id
        else None
    )
    quoted = (
        read_by_seq(connection, chat, speakers, [quoted_seq])[0] if quoted_seq and quoted_seq != seq else None
    )
    message = Message(
        seq,
        seen.message_id,
        seen.time,
        seen.user_id,
        seen.sender_name,
        seen.text,
        seen.mentions,
        quoted.seq if quoted else None,
        speakers.of(seen.user_id, seen.is_speech),
    )
    return Heard(chat, seen.bot_id, message, quoted, seen.quote_id, arrival.is_admin, arrival.answerable)
