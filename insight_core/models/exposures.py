"""A delivered reply, and what came of it."""

from dataclasses import dataclass
from enum import StrEnum


class DeliverySource(StrEnum):
    PROVIDER = "provider"
    SEMANTIC_DIRECT = "semantic_direct"
    PROTOCOL_DIRECT = "protocol_direct"


class Outcome(StrEnum):
    NEUTRAL = "neutral"
    FOLLOW_UP = "follow_up"
    NEGATIVE = "negative"


class Cause(StrEnum):
    """Why an outcome is negative."""

    REBUKE = "rebuke"
    VETO = "veto"  # an admin's 不可以
    RECALL = "recall"


@dataclass(frozen=True, slots=True)
class Exposure:
    turn_id: str
    chat_id: int
    bot_id: str
    user_id: str  # the addressee
    day: str
    control: bool
    injection_types: tuple[str, ...]  # what was or would have been injected; with none, it does not count
    source_ids: tuple[str, ...]
    delivery_source: DeliverySource
    message_ids: tuple[str, ...]  # the platform's ids of the bubbles
    delivered_at: float
