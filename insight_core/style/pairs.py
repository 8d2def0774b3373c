"""A pair as a labeller reads it: its words, and nothing of who said them."""

from dataclasses import dataclass
from typing import Self

from insight_core.models.pairs import Candidate, PairKind


@dataclass(frozen=True, slots=True)
class Pair:
    """Both texts are on one line, without the name that they open with."""

    trigger_text: str
    reply_text: str
    kind: PairKind = PairKind.CONVERSATION
    quoted: bool = False
    confidence: float = 1.0  # that the reply really answers the trigger

    @classmethod
    def of(cls, source: Candidate) -> Self:
        return cls(source.trigger_text, source.reply_text, source.kind, source.quoted, source.confidence)
