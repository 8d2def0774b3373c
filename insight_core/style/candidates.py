"""From linked messages to ranked candidate pairs."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from insight_core.base.messages.erased_names import NO_ERASED_NAMES, ErasedNames
from insight_core.base.messages.model import Message, Speaker
from insight_core.base.messages.names import names_a_member, spoken_text
from insight_core.base.safety import SafetyFilter
from insight_core.base.settings.learning import PairSettings
from insight_core.base.text import fold_chat, squeeze, stable_hash
from insight_core.models.pairs import Candidate, PairKind
from insight_core.style.screening import screen
from insight_core.threads import Link

_MAX_TRIGGER_LENGTH = 240
# Conversations teach both wording and patterns; answers to our bot are only counted.
_WORTH = {PairKind.CONVERSATION: 1.0, PairKind.CONTINUATION: 0.7, PairKind.SELF_REFLECTION: 0.3}
_REUSABILITY_WEIGHT = 0.3
_REPEAT_PENALTY = 0.15


class Unpaired(StrEnum):
    """Why a message gave no pair, besides the reasons that screening gives."""

    NOT_HUMAN = "not_human"
    OPENS_TOPIC = "opens_topic"
    UNSURE_LINK = "unsure_link"
    ANSWERS_OTHER_BOT = "answers_other_bot"
    NAMES_A_MEMBER = "names_a_member"


@dataclass(frozen=True)
class PairFinder:
    settings: PairSettings
    safety: SafetyFilter
    reusability: Callable[[str, str], float]
    messages: Mapping[int, Message]  # by seq; holds every parent
    names: Collection[str]
    erased_names: ErasedNames = NO_ERASED_NAMES

    def pair_for(self, reply: Message, link: Link) -> Candidate | StrEnum:
        """The pair that this message is the reply of, or the reason why there is none."""
        if reply.speaker is not Speaker.HUMAN:
            return Unpaired.NOT_HUMAN
        if link.parent_seq is None or (trigger := self.messages.get(link.parent_seq)) is None:
            return Unpaired.OPENS_TOPIC
        if link.confidence < self.settings.min_confidence:
            return Unpaired.UNSURE_LINK
        if trigger.speaker in {Speaker.OTHER_BOT, Speaker.NOBODY}:
            return Unpaired.ANSWERS_OTHER_BOT
        said, answered = spoken_text(trigger.text, self.names), spoken_text(reply.text, self.names)
        if reason := screen(said, answered, self.safety, self.settings.max_reply_length):
            return reason
        if self._names_anyone(answered) or self._names_anyone(said):
            return Unpaired.NAMES_A_MEMBER
        said = said[:_MAX_TRIGGER_LENGTH]
        kind = pair_kind(trigger.speaker, trigger.user_id, reply.user_id)
        reusable = 1 - _REUSABILITY_WEIGHT * (1 - self.reusability(said, answered))
        return Candidate(
            reply_seq=reply.seq,
            trigger_seq=trigger.seq,
            time=reply.time,
            trigger_id=trigger.message_id,
            reply_id=reply.message_id,
            trigger_user_id=trigger.user_id,
            reply_user_id=reply.user_id,
            trigger_text=said,
            reply_text=answered,
            kind=kind,
            quoted=reply.quoted_seq is not None,
            confidence=round(link.confidence, 4),
            score=link.confidence * reusable * _WORTH[kind],
        )

    def _names_anyone(self, text: str) -> bool:
        return names_a_member(text, self.names) or self.erased_names.named_in(text)


class Novelty:
    """Lowers the score of each reply by how often the group already has it."""

    def __init__(self, known: Iterable[Candidate]) -> None:
        self._repeats = Counter(wording(pair.reply_text) for pair in known)

    def rank(self, found: Sequence[Candidate]) -> list[Candidate]:
        """These count as known from then on."""
        ranked = []
        for pair in sorted(found, key=lambda pair: -pair.score):
            repeats = self._repeats[said := wording(pair.reply_text)]
            ranked.append(replace(pair, score=round(pair.score / (1 + _REPEAT_PENALTY * repeats), 6)))
            self._repeats[said] += 1
        return ranked


def wording(reply: str) -> int:
    """Equal for replies that differ only in script, punctuation, media or how far they are drawn out."""
    return stable_hash(squeeze(fold_chat(reply)))


def pair_kind(asker: Speaker, trigger_user_id: str, reply_user_id: str) -> PairKind:
    if asker is Speaker.OWN_BOT:
        return PairKind.SELF_REFLECTION
    return PairKind.CONTINUATION if trigger_user_id == reply_user_id else PairKind.CONVERSATION
