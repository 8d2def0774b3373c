"""Reading the messages that follow a delivered reply."""

from typing import NamedTuple

from sqlalchemy import Connection, select

from insight_core.base.messages.model import Message, Speaker
from insight_core.base.messages.speakers import Speakers
from insight_core.db.chats import Chat
from insight_core.db.exposures import Recorded, next_exposure
from insight_core.db.history import AnyRow, find_seq, read_by_seq
from insight_core.db.schema.chat import messages
from insight_core.experiment.outcomes import Aim, Reaction
from insight_core.models.exposures import Exposure

_CLOCK_SKEW = 300  # between the platform and this machine; further off, an id names another message
_MOST_READ = 200


class Place(NamedTuple):
    time: int
    seq: int


def read_reactions(
    connection: Connection, chat: Chat, speakers: Speakers, recorded: Recorded, seconds: int
) -> list[Reaction]:
    exposure = recorded.exposure
    bubbles = _bubbles(connection, chat, speakers, exposure)
    start = _start(recorded, bubbles)
    later = next_exposure(connection, exposure)
    next_start = _start(later, _bubbles(connection, chat, speakers, later.exposure)) if later else None
    rows = connection.execute(
        select(messages.c.seq, messages.c.bot_id, messages.c.quote_id)
        .where(messages.c.chat_id == chat.id, messages.c.time.between(start.time, start.time + seconds))
        .order_by(messages.c.time, messages.c.seq)
        .limit(_MOST_READ)
    ).all()
    by_seq = {each.seq: each for each in read_by_seq(connection, chat, speakers, [row.seq for row in rows])}
    reactions = []
    for row in rows:
        if (message := by_seq.get(row.seq)) and message.speaker is Speaker.HUMAN:
            aim, place = _aim(message, row, exposure, bubbles), Place(message.time, message.seq)
            if place > start or aim is Aim.THE_REPLY:
                overtaken = next_start is not None and place > next_start
                reactions.append(Reaction(message.user_id, message.text, aim, overtaken))
    return reactions


def _bubbles(connection: Connection, chat: Chat, speakers: Speakers, exposure: Exposure) -> list[Place]:
    until = exposure.delivered_at + _CLOCK_SKEW
    seqs = [find_seq(connection, chat, exposure.bot_id, each, until) for each in exposure.message_ids]
    return [
        Place(message.time, message.seq)
        for message in read_by_seq(connection, chat, speakers, [seq for seq in seqs if seq is not None])
        if message.user_id == exposure.bot_id and message.time >= exposure.delivered_at - _CLOCK_SKEW
    ]


def _start(recorded: Recorded, bubbles: list[Place]) -> Place:
    """The stored reply is on the same clock as the reactions. A sidecar's host may not report it."""
    return min(bubbles, default=Place(int(recorded.exposure.delivered_at), recorded.after_seq))


def _aim(message: Message, row: AnyRow, exposure: Exposure, bubbles: list[Place]) -> Aim:
    if row.quote_id:
        by_id = row.bot_id == exposure.bot_id and row.quote_id in exposure.message_ids
        if by_id or message.quoted_seq in {bubble.seq for bubble in bubbles}:
            return Aim.THE_REPLY
        if exposure.message_ids:  # with none, only the @ that comes with a quote can tell
            return Aim.ELSEWHERE
    if exposure.bot_id in message.mentions:
        return Aim.THE_BOT
    return Aim.ELSEWHERE if message.mentions or row.quote_id else Aim.NOBODY
