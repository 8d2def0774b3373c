"""From linked messages to ranked candidate pairs."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import chain

from insight_core.base.messages.erased_names import NO_ERASED_NAMES, ErasedNames
from insight_core.base.messages.model import Message, Speaker
from insight_core.base.messages.names import Roll, spoken_text
from insight_core.base.safety import SafetyFilter, abuse_in
from insight_core.base.settings.learning import PairSettings
from insight_core.base.text import PLACEHOLDER, fold_chat, squeeze, stable_hash
from insight_core.models.labels import SURE
from insight_core.models.pairs import Candidate, PairKind
from insight_core.style.local.hostility import hostile_act
from insight_core.style.openings import is_whole_bubble, openings
from insight_core.style.screening import screen
from insight_core.threads import Link

_MAX_TRIGGER_LENGTH = 240
# Conversations teach both wording and patterns; answers to our bot are only counted.
_WORTH = {PairKind.CONVERSATION: 1.0, PairKind.CONTINUATION: 0.7, PairKind.SELF_REFLECTION: 0.3}
_REUSABILITY_WEIGHT = 0.3
_REPEAT_PENALTY = 0.15
_FEW_MESSAGES = 50  # too few to show a habit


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
        confidence = link.confidence if reply.quoted_seq is not None else self._unquoted(link.confidence)
        if confidence >= SURE:  # a reaction alone fits any trigger, and would hide a wrong link
            answered = self._reusable_part(said, answered, reply.text)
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
            confidence=round(confidence, 4),
            score=confidence * reusable * _WORTH[kind],
        )

    def _reusable_part(self, said: str, answered: str, written: str) -> str:
        """Where a reply first reacts and then gives details, the reaction is what can be learned."""
        if self.reusability(said, answered) >= SURE:
            return answered
        first, _, rest = written.strip().partition("\n")
        bubbles = [line] if rest and is_whole_bubble(line := spoken_text(first, self.names)) else []
        for part in chain(bubbles, openings(answered)):
            if self.reusability(said, part) >= SURE and not screen(said, part, self.safety, len(part)):
                # Before an insult, a kind word is sarcasm, which a labeller has to see whole.
                return answered if abuse_in(answered) or hostile_act(fold_chat(answered)) else part
        return answered

    def _unquoted(self, confidence: float) -> float:
        """The more people here quote what they answer, the more it says that this one did not."""
        odds = confidence * (1 - self._quoting)
        return odds / (odds + 1 - confidence)

    @cached_property
    def _quoting(self) -> float:
        quotes = sum(message.quoted_seq is not None for message in self.messages.values())
        return quotes / (len(self.messages) + _FEW_MESSAGES)

    def _names_anyone(self, text: str) -> bool:
        return self._roll.named_in(text) or self.erased_names.named_in(text)

    @cached_property
    def _roll(self) -> Roll:
        return Roll(self.names)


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
    """Equal for replies that differ only in case, punctuation or media."""
    return stable_hash(squeeze(PLACEHOLDER.sub("", reply)).lower())


def pair_kind(asker: Speaker, trigger_user_id: str, reply_user_id: str) -> PairKind:
    if asker is Speaker.OWN_BOT:
        return PairKind.SELF_REFLECTION
    return PairKind.CONTINUATION if trigger_user_id == reply_user_id else PairKind.CONVERSATION
