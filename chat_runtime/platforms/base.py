"""All that the bot asks of a chat platform. A platform hands its events to an `EventHandler`."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from insight_core.base.messages.events import ChatEvent
from insight_core.base.messages.parts import Sendable

type EventHandler = Callable[[ChatEvent], Awaitable[None]]


class Outcome(StrEnum):
    SENT = "sent"
    FAILED = "failed"
    UNKNOWN = "unknown"  # it may have been delivered, so it must not be sent again


class Cause(StrEnum):
    """Why an account cannot send to a chat. A turn that it ends is recorded under the same word."""

    MUTED = "muted"
    NOT_IN_GROUP = "not_in_group"
    NOT_FRIEND = "not_friend"
    TEMPORARY_SESSION = "temporary_session"
    RATE_LIMITED = "rate_limited"
    RISK_CONTROL = "risk_control"
    OFFLINE = "offline"
    PAUSED = "paused"  # sends kept failing, with no reason given


@dataclass(frozen=True, slots=True)
class Sent:
    outcome: Outcome
    message_id: str | None = None
    cause: Cause | None = None  # of a failure, if the platform can tell


class Platform(Protocol):
    @property
    def connected(self) -> frozenset[str]:
        """The accounts that can send."""

    def health(self) -> dict[str, str | None]:
        """What is wrong, if anything, with each account that has connected since the start."""

    def is_online(self, bot_id: str) -> bool:
        """Connected, and not known to be logged out."""

    async def send(self, bot_id: str, chat_id: str, parts: Sequence[Sendable]) -> Sent:
        """Sends one message, once. Whatever the outcome, nothing is sent again."""

    async def recall(self, bot_id: str, message_id: str) -> bool: ...
