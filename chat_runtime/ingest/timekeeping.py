"""Keeping `Workspace.chat_time` in step with QQ, and live events in step with that."""

from dataclasses import replace

from cachetools import FIFOCache

from chat_runtime.ingest.skew import Skew
from insight_core.base.clock import DAY, HOUR
from insight_core.base.messages.events import ChatEvent, Heartbeat, RecallEvent
from insight_core.base.messages.model import RawMessage
from insight_core.base.messages.times import is_believable
from insight_core.db.recording import time_stored
from insight_core.workspace import Workspace

_REDATED_KEPT = 10_000
_LATE_TOLD_SECONDS = HOUR
_WORTH_TELLING_SECONDS = 60


class Timekeeper:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._skew = Skew()
        # A redelivery is known by its time, so it must get the same one.
        self._redated = FIFOCache[tuple[str, str, str, int], int](_REDATED_KEPT)
        self._given = FIFOCache[tuple[str, str, str, int], None](_REDATED_KEPT)  # by the time given
        self._late: tuple[str, float, float] | None = None  # chat, age, when

    def hear_heartbeat(self, heartbeat: Heartbeat) -> None:
        if heartbeat.time is not None:
            self._skew.note_heartbeat(heartbeat.time, self._workspace.clock())
            self._workspace.clock_skew = self._skew.seconds

    def hear(self, event: ChatEvent) -> ChatEvent:
        """The event, dated by its arrival if its own stamp cannot be right."""
        workspace = self._workspace
        if isinstance(event, RecallEvent):
            now = workspace.chat_time()
            return event if is_believable(event.time, now) else replace(event, time=int(now))
        raw = event.raw_message
        if raw.user_id != raw.bot_id:  # we may have stamped our own
            self._skew.note_message(raw.time, workspace.clock())
            workspace.clock_skew = self._skew.seconds
        if not is_believable(raw.time, now := workspace.chat_time()):
            named = raw.bot_id, raw.group_id, raw.message_id
            raw.time = self._redated.setdefault((*named, raw.time), int(now))
            self._given[*named, raw.time] = None
        return event

    def first_time(self, raw: RawMessage) -> int:
        """Its time, or the one that it was given before a restart. This blocks."""
        if (raw.bot_id, raw.group_id, raw.message_id, raw.time) not in self._given:
            return raw.time
        with self._workspace.store.read() as connection:
            return time_stored(connection, raw, since=raw.time - DAY) or raw.time

    def is_late(self, chat_id: str, stamp: int) -> bool:
        """Whether a message is too old to answer. If so, `problem` tells of it."""
        workspace = self._workspace
        age = workspace.chat_time() - stamp
        if is_late := age > workspace.settings.for_group(chat_id).turn.max_age_seconds:
            self._late = chat_id, age, workspace.clock()
        elif self._late and self._late[0] == chat_id:
            self._late = None
        return is_late

    @property
    def problem(self) -> str | None:
        if self._late and self._workspace.clock() - self._late[2] < _LATE_TOLD_SECONDS:
            return (
                f"A message was {self._late[1]:,.0f} s old, and was not answered. "
                "Unless it was part of a backlog, this machine's clock is ahead of QQ's."
            )
        if abs(skew := self._skew.seconds) >= _WORTH_TELLING_SECONDS:
            side = "ahead of" if skew > 0 else "behind"
            return f"This machine's clock is {abs(skew):,.0f} s {side} QQ's. The bot allows for that."
        return None
