"""A trigger and the reply that it got."""

from dataclasses import dataclass
from enum import StrEnum

from insight_core.style.labels import Labeller, Manner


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

    @property
    def pair(self) -> Pair:
        return Pair(self.trigger_text, self.reply_text, self.kind, self.quoted, self.confidence)


@dataclass(frozen=True, slots=True)
class Example:
    """A pair that was accepted."""

    source: Candidate
    manner: Manner
    labeller: Labeller
