"""A platform in memory, for tests: `Runtime(workspace, FakePlatform)`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from chat_runtime.platforms.base import Cause, EventHandler, Outcome, Sent
from insight_core.base.messages.parts import Sendable


class Posted(NamedTuple):
    bot_id: str
    chat_id: str
    parts: Sequence[Sendable]


@dataclass
class FakePlatform:
    deliver: EventHandler  # await it with an event, as if a member had caused that
    connected: frozenset[str] = frozenset()
    outcome: Outcome = Outcome.SENT  # of every send
    cause: Cause | None = None
    posted: list[Posted] = field(default_factory=list)
    recalled: list[str] = field(default_factory=list)

    def health(self) -> dict[str, str | None]:
        return dict.fromkeys(self.connected)

    def is_online(self, bot_id: str) -> bool:
        return bot_id in self.connected

    async def send(self, bot_id: str, chat_id: str, parts: Sequence[Sendable]) -> Sent:
        self.posted.append(Posted(bot_id, chat_id, parts))
        message_id = f"sent-{len(self.posted)}" if self.outcome is Outcome.SENT else None
        return Sent(self.outcome, message_id, self.cause)

    async def recall(self, bot_id: str, message_id: str) -> bool:
        self.recalled.append(message_id)
        return True
