"""A platform in memory, for tests: `Runtime(workspace, FakePlatform)`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from chat_runtime.platforms.base import EventHandler, Outcome, Sent
from insight_core.base.messages.parts import Sendable


class Posted(NamedTuple):
    bot_id: str
    chat_id: str
    parts: Sequence[Sendable]


@dataclass
class FakePlatform:
    deliver: EventHandler  # await it with an event, as if a member had caused that
    connected: frozenset[str] = frozenset()
    muted_chats: set[str] = field(default_factory=set)
    outcome: Outcome = Outcome.SENT  # of every send
    posted: list[Posted] = field(default_factory=list)
    recalled: list[str] = field(default_factory=list)

    def health(self) -> dict[str, str | None]:
        return dict.fromkeys(self.connected)

    def is_muted(self, bot_id: str, chat_id: str) -> bool:
        return chat_id in self.muted_chats

    async def send(self, bot_id: str, chat_id: str, parts: Sequence[Sendable]) -> Sent:
        self.posted.append(Posted(bot_id, chat_id, parts))
        return Sent(self.outcome, f"sent-{len(self.posted)}" if self.outcome is Outcome.SENT else None)

    async def recall(self, bot_id: str, message_id: str) -> bool:
        self.recalled.append(message_id)
        return True
