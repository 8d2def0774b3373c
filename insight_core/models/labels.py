"""The controlled vocabulary in which a reply is described."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import ClassVar


class Action(StrEnum):
    AGREE = "agree"
    CHALLENGE = "challenge"
    COMFORT = "comfort"
    CONFRONT = "confront"
    DISMISS = "dismiss"
    ECHO = "echo"
    INSULT = "insult"
    MOCK = "mock"
    QUESTION = "question"
    SUPPORT = "support"
    TEASE = "tease"


class Relation(StrEnum):
    AGREE = "agree"
    CLARIFY = "clarify"
    DERAIL = "derail"
    DISAGREE = "disagree"
    ECHO = "echo"
    ESCALATE = "escalate"
    FOLLOW_UP = "follow_up"
    JOKE = "joke"
    NONSENSE = "nonsense"
    TOPIC_SHIFT = "topic_shift"


class Form(StrEnum):
    CALL_RESPONSE = "call_response"
    EMOJI = "emoji"
    FRAGMENT = "fragment"
    QUESTION = "question"
    SHORT = "short"
    TEMPLATE = "template"


class Intensity(StrEnum):
    QUIET = "quiet"
    SOFT = "soft"
    NEUTRAL = "neutral"
    SHARP = "sharp"
    STRONG = "strong"


# Counted in a profile, never put in a prompt.
HOSTILE_ACTIONS = frozenset({Action.INSULT, Action.MOCK, Action.CONFRONT})
# A less certain example is used only while a profile is short of better ones.
SURE = 0.5


@dataclass(frozen=True, slots=True)
class Manner:
    """How a reply answers its trigger."""

    action: Action
    relation: Relation
    form: Form
    intensity: Intensity


@dataclass(frozen=True, slots=True)
class Label:
    """A verdict on one pair. A rejection may leave the manner out."""

    is_reply_pair: bool
    transferable: bool
    manner: Manner | None = None
    certainty: float = field(default=1.0, compare=False)  # only the local labeller grades what it accepts

    @property
    def accepted(self) -> bool:
        return self.is_reply_pair and self.transferable


@dataclass(frozen=True, slots=True)
class Labeller:
    """Who gave a label. A label from anyone but the current labeller is stale."""

    LOCAL: ClassVar[str] = "local"
    LLM: ClassVar[str] = "llm"
    IMPORTED: ClassVar[str] = "imported"  # paid for elsewhere, and never stale

    name: str
    model: str
    prompt_hash: str
    earlier_prompts: tuple[str, ...] = ()  # hashes of other wordings, whose labels are as good
