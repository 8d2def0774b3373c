"""A trigger and the reply that it got."""

from dataclasses import dataclass
from enum import StrEnum

from insight_core.models.labels import Labeller, Manner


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
class Candidate:
    """A pair in a group's pool, with the messages that it came from."""

    reply_seq: int
    trigger_seq: int
    time: int
    trigger_id: str
    reply_id: str
    trigger_user_id: str
    reply_user_id: str
    trigger_text: str
    reply_text: str
    kind: PairKind
    quoted: bool
    confidence: float
    score: float  # its rank in the pool


@dataclass(frozen=True, slots=True)
class Example:
    """A pair that was accepted."""

    source: Candidate
    manner: Manner
    labeller: Labeller
    certainty: float = 1.0
