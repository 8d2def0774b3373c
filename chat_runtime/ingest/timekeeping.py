"""Keeping `Workspace.chat_time` in step with QQ, and live events in step with that."""

from dataclasses import replace

from cachetools import FIFOCache

from chat_runtime.ingest.skew import Skew
from insight_core.base.clock import HOUR
from insight_core.base.messages.events import ChatEvent, Heartbeat, RecallEvent
from insight_core.base.messages.times import is_believable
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
            raw.time = self._redated.setdefault(
                (raw.bot_id, raw.group_id, raw.message_id, raw.time), int(now)
            )
        return event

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
