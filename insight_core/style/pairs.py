"""A trigger and the reply that it got."""

from dataclasses import dataclass
from enum import StrEnum


class PairKind(StrEnum):
    CONVERSATION = "conversation"  # two people
    CONTINUATION = "continuation"  # one person going on
    SELF_REFLECTION = "self_reflection"  # a person answering our bot


class PairState(StrEnum):
    PENDING = "pending"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    SET_ASIDE = "set_aside"


@dataclass(frozen=True, slots=True)
class Pair:
    """Both texts are on one line, without the name that they open with."""

    trigger_text: str
    reply_text: str
    kind: PairKind = PairKind.CONVERSATION
    quoted: bool = False
    confidence: float = 1.0  # that the reply really answers the trigger
