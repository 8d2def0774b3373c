"""Direct replies: a fixed phrase, with no LLM, where people have answered the very same words with it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from insight_core.base.settings.learning import ProfileSettings
from insight_core.base.text import CHINESE, PLACEHOLDER, chinese_runs, fold
from insight_core.models.labels import Action, Labeller, Relation
from insight_core.style.documents import DirectTrigger, ExampleRow, Gesture
from insight_core.style.similarity import PARTICLES


@dataclass(frozen=True, slots=True)
class DirectReply:
    text: str
    source_ids: list[str]


@dataclass(frozen=True, slots=True)
class _Phrases:
    chinese: tuple[str, ...]
    english: tuple[str, ...]
    evidence: str  # how a person's reply opens when it makes the same gesture


_PHRASES = {
    Gesture.AGREE: _Phrases(
        ("确实", "是啊", "没错"),
        ("true", "agreed", "exactly"),
        r"确实|的确|没错|同意|赞同|同感|就是说|可不是|说得对|有道理|(?:对+|是)(?:[的啊呀]|\b)|\+1\b"
        r"|(?:so )?true\b|agreed?\b|i agree\b|exactly\b|indeed\b|yes\b|yeah\b|yep\b",
    ),
    Gesture.CHEER: _Phrases(
        ("加油", "冲呀"),
        ("good luck", "you got this"),
        r"加油|冲+[啊呀鸭]?\b|good luck\b|you(?:'ve)? got this\b",
    ),
    Gesture.CONGRATULATE: _Phrases(
        ("恭喜", "祝贺你"), ("congrats", "well done"), r"恭喜|祝贺|congrat|well done\b"
    ),
    Gesture.SYMPATHIZE: _Phrases(("辛苦了",), ("hang in there",), r"辛苦|hang in there\b"),
}
_CLOSING_PARTICLES = re.compile(rf"(?<=[^\W{PARTICLES}])[{PARTICLES}]+\b")
_QUESTION = re.compile(
    rf"\?|吗|(?<![这那多])么|[谁哪啥咋]|为何|如何|多少|([{CHINESE}])[不没]\1"
    r"|^(?:who|what|when|where|which|why|how|is|are|do|does|did|can|could|should|would|will|any\w*)\b"
)
_RESERVATION = re.compile(r"但|不过|可是|才怪|个[鬼屁头]|\b(?:but|not|right)\b")
_SOURCES_KEPT = 8


def trigger_key(text: str) -> str:
    """The text without punctuation, particles and script. Empty if no fixed phrase could answer it."""
    folded = fold(text).strip()
    if _QUESTION.search(folded) or PLACEHOLDER.search(folded):
        return ""
    bare = _CLOSING_PARTICLES.sub("", folded)
    return "".join(each for each in bare if unicodedata.category(each)[0] not in "PZC" and each != "~")


def phrases_for(gesture: Gesture, message: str) -> tuple[str, ...]:
    phrases = _PHRASES[gesture]
    return phrases.chinese if chinese_runs(message) else phrases.english


def direct_triggers(conversations: Sequence[ExampleRow], settings: ProfileSettings) -> list[DirectTrigger]:
    """The triggers that enough people, and most of those who answered, met with one gesture."""
    answers = defaultdict(list)
    for row in conversations:
        if row.pair_relation == "quoted" and (key := trigger_key(row.trigger_text)):
            answers[key].append(row)
    found = []
    for rows in (rows for rows in answers.values() if len(rows) >= settings.direct_min_people):
        for gesture in Gesture:
            cases = [row for row in rows if _gesture(row) is gesture]
            people = {row.reply_user_id for row in cases}
            if len(people) >= settings.direct_min_people and 2 * len(cases) > len(rows):
                sources = [row.example_id for row in cases[-_SOURCES_KEPT:]]
                found.append(
                    DirectTrigger(
                        trigger_text=cases[-1].trigger_text, gesture=gesture, source_example_ids=sources
                    )
                )
    return found


def _gesture(row: ExampleRow) -> Gesture | None:
    """`support` covers any helpful remark, so the label alone does not say that a phrase would fit."""
    label, reply = row.label, fold(row.reply_text)
    if label.action not in {Action.AGREE, Action.SUPPORT} or _QUESTION.search(reply):
        return None
    if _RESERVATION.search(reply):
        return None
    for gesture, phrases in _PHRASES.items():
        if re.match(phrases.evidence, reply):
            return gesture
    plainly_agrees = label.action is Action.AGREE and label.relation is Relation.AGREE
    return Gesture.AGREE if plainly_agrees and label.labeller == Labeller.LLM else None
