"""Whether the bot may open a conversation now, and about what."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from insight_core.base.clock import DAY, day_of
from insight_core.base.messages.addressing import turns_to_bot
from insight_core.base.messages.model import Message, Speaker
from insight_core.base.settings import Settings
from insight_core.base.settings.openings import OpeningSettings
from insight_core.db.memories import read_memories
from insight_core.db.openings import Opening
from insight_core.db.schema.memory import memories
from insight_core.db.scope import Viewer
from insight_core.memory.fading import is_living
from insight_core.memory.screening import hazard_of
from insight_core.models.memories import Layer, Memory, Scope

_SEARCHED = 500


def is_quiet_hour(hour: int, settings: OpeningSettings) -> bool:
    start, end = settings.quiet_from, settings.quiet_until
    return start <= hour < end if start <= end else hour >= start or hour < end


def has_room(earlier: Sequence[Opening], newest_time: float, now: float, settings: Settings) -> bool:
    """Outside quiet hours, within the day's quota, and not across a conversation that is going on."""
    zone, limits = settings.timezone, settings.openings
    today = sum(day_of(each.time, zone) == day_of(now, zone) for each in earlier)
    return (
        not is_quiet_hour(datetime.fromtimestamp(now, zone).hour, limits)
        and today < limits.per_day
        and now - newest_time >= limits.idle_minutes * 60
    )


def was_answered(since: Sequence[Message], bot_id: str, names: Sequence[str], *, private: bool) -> bool:
    """`since` begins with the opening. In a group, other talk that merely follows it is no answer."""
    ours = {message.seq for message in since if message.user_id == bot_id}
    return any(
        private or turns_to_bot(each, bot_id, ours, names) for each in since if each.speaker is Speaker.HUMAN
    )


def next_subject(
    connection: Connection, viewer: Viewer, earlier: Sequence[Opening], now: float, settings: Settings
) -> Memory | None:
    """An open thread whose time has come, or else a gap."""
    column, stale = memories.c, settings.openings.stale_days * DAY
    raised = {each.memory_id for each in earlier if each.after_seq is not None}
    usable = column.closed_at.is_(None), column.id.not_in(raised), column.scope != Scope.GENERAL.value
    for event in read_memories(
        connection, viewer, column.layer == Layer.EVENT.value, *usable, limit=_SEARCHED
    ):
        due = event.attributes.get("follow_up")
        if (
            due
            and 0 <= now - due <= stale
            and is_living(event, now, settings.memory)
            and not hazard_of(connection, event, settings)
        ):
            return event
    gaps = read_memories(
        connection, viewer, column.layer == Layer.GAP.value, column.time >= now - stale, *usable, limit=1
    )
    return next((gap for gap in gaps if not hazard_of(connection, gap, settings)), None)
