"""The style guidance for one turn, from a materialized profile."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json, to_json

from insight_core.base.safety import SafetyFilter
from insight_core.base.settings import GroupSettings
from insight_core.base.templates import template
from insight_core.models.labels import HOSTILE_ACTIONS
from insight_core.style.bans import NO_RULINGS, Review
from insight_core.style.direct import DirectReply, phrases_for, trigger_key
from insight_core.style.documents import BehaviorPattern, ContinuationPattern, Pattern, Profile
from insight_core.style.packed import Packed
from insight_core.style.similarity import TextIndex, cosine, term_weights

_ALIKE = 0.7
_reply_weights = lru_cache(maxsize=1024)(term_weights)


class LearnedPair(NamedTuple):
    """A `DirectPair` in a fraction of the memory."""

    trigger_text: str
    reply_text: str
    source_example_id: str


@dataclass(frozen=True, slots=True)
class Guidance:
    pairs: list[LearnedPair] = field(default_factory=list)
    patterns: list[BehaviorPattern] = field(default_factory=list)
    habits: list[ContinuationPattern] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.pairs or self.patterns or self.habits)

    @property
    def source_ids(self) -> list[str]:
        """The examples behind everything in it."""
        from_patterns = (
            each for pattern in (*self.patterns, *self.habits) for each in pattern.source_example_ids
        )
        return [pair.source_example_id for pair in self.pairs] + list(from_patterns)

    @property
    def injection_types(self) -> list[str]:
        held = {
            "direct_example": self.pairs,
            "behavior_pattern": self.patterns,
            "continuation_pattern": self.habits,
        }
        return [name for name, items in held.items() if items]

    def render(self) -> str:
        if not self:
            return ""
        blocks = template("insight_core.style", "guidance.j2")
        return blocks.render(pairs=self.pairs, patterns=self.patterns, habits=self.habits).strip()


@dataclass(frozen=True, slots=True)
class _OutputFilter:
    """A profile may be older than the blocklist and the rulings, so both are applied on the way out."""

    safety: SafetyFilter
    review: Review
    require_approval: bool

    def passes(self, example_ids: Iterable[str], *texts: str) -> bool:
        return all(
            self.review.allows(each, require_approval=self.require_approval) for each in example_ids
        ) and not any(self.safety.learning_hazard(text) or self.review.bans(text) for text in texts)


class _Patterns[AnyPattern: Pattern]:
    """Patterns, the commonest first, found by the scores of their triggers."""

    def __init__(self, patterns: Sequence[AnyPattern], model: type[AnyPattern]) -> None:
        self._packed = Packed(map(_without_evidence, patterns), model.model_validate_json)
        self.owners = array(
            "H", (number for number, each in enumerate(patterns) for _ in each.representative_triggers)
        )

    def matching(self, scores: NDArray[np.float64], threshold: float) -> list[int]:
        return list(dict.fromkeys(self.owners[index] for index in _best(scores, threshold)))

    def take(self, numbers: Iterable[int] | None, limit: int, output: _OutputFilter) -> list[AnyPattern]:
        """With no `numbers`, the commonest."""
        patterns = (self._packed[each] for each in (range(len(self._packed)) if numbers is None else numbers))
        return list(islice((each for each in patterns if output.passes(each.source_example_ids)), limit))


class StyleGuide:
    def __init__(self, profile: Profile) -> None:
        pairs = profile.direct_pairs[::-1]  # newest first, so that the newer of two equal matches wins
        habits = [habit for habit in profile.continuation_patterns if habit.injectable]
        patterns = [
            pattern
            for pattern in profile.behavior_patterns
            if pattern.injectable and pattern.interaction_action not in HOSTILE_ACTIONS
        ]
        self._pairs = Packed((to_json(LearnedPair(**dict(pair))) for pair in pairs), _parse_pair)
        self._patterns = _Patterns(patterns, BehaviorPattern)
        self._habits = _Patterns(habits, ContinuationPattern)
        self._direct = {trigger_key(each.trigger_text): each for each in profile.direct_triggers}
        self._index = TextIndex(
            [pair.trigger_text for pair in pairs]
            + [trigger for each in (*patterns, *habits) for trigger in each.representative_triggers]
        )

    def look_up(
        self,
        text: str,
        settings: GroupSettings,
        safety: SafetyFilter,
        recent_replies: Sequence[str] = (),
        review: Review = NO_RULINGS,
    ) -> Guidance:
        """`recent_replies` are the bot's own, oldest first."""
        limits, output = settings.guidance, _OutputFilter(safety, review, settings.profile.require_approval)
        scores = self._index.similarities(text)
        patterns_start = len(self._pairs)
        habits_start = patterns_start + len(self._patterns.owners)
        matches = (self._pairs[index] for index in _best(scores[:patterns_start], limits.pair_similarity))
        pairs = list(islice(_fresh(matches, _latest(recent_replies, settings), output), limits.max_pairs))
        like = self._patterns.matching(scores[patterns_start:habits_start], limits.pattern_similarity)
        patterns = [] if pairs else self._patterns.take(like, limits.max_patterns, output)
        like = self._habits.matching(scores[habits_start:], limits.pair_similarity)
        habits = self._habits.take(like, limits.max_habits, output)
        if not habits and (pairs or patterns):
            habits = self._habits.take(None, limits.max_habits, output)
        return Guidance(pairs, patterns, habits)

    def direct_reply(
        self,
        text: str,
        settings: GroupSettings,
        safety: SafetyFilter,
        recent_replies: Sequence[str] = (),
        review: Review = NO_RULINGS,
    ) -> DirectReply | None:
        """The first fitting phrase that the bot has not just used."""
        trigger = self._direct.get(key) if self._direct and (key := trigger_key(text)) else None
        if trigger is None:
            return None
        output = _OutputFilter(safety, review, settings.profile.require_approval)
        avoided, sources = _latest(recent_replies, settings), trigger.source_example_ids
        for phrase in phrases_for(trigger.gesture, text):
            is_fresh = not any(_alike(phrase, reply) for reply in avoided)
            if is_fresh and output.passes(sources, trigger.trigger_text, phrase):
                return DirectReply(phrase, list(sources))
        return None


def _without_evidence(pattern: Pattern) -> bytes:
    """Its triggers are in the index already, and a prompt has no use for its people."""
    emptied: dict[str, object] = {name: [] for name, value in pattern if isinstance(value, list)}
    return to_json(dict(pattern) | emptied | {"source_example_ids": pattern.source_example_ids})


def _parse_pair(document: bytes) -> LearnedPair:
    return LearnedPair(*from_json(document, cache_strings=False))


def _latest(replies: Sequence[str], settings: GroupSettings) -> list[str]:
    return list(islice(reversed(replies), settings.guidance.recent_replies))


def _best(scores: NDArray[np.float64], threshold: float) -> list[int]:
    (above,) = (scores > threshold).nonzero()
    return sorted(above.tolist(), key=lambda index: -scores.item(index))


def _fresh(pairs: Iterator[LearnedPair], avoided: list[str], output: _OutputFilter) -> Iterator[LearnedPair]:
    """Pairs that pass, and whose reply is like neither an avoided one nor one already given."""
    for pair in pairs:
        if not any(_alike(pair.reply_text, reply) for reply in avoided) and output.passes(
            [pair.source_example_id], pair.reply_text, pair.trigger_text
        ):
            avoided.append(pair.reply_text)
            yield pair


def _alike(first: str, second: str) -> bool:
    return first == second or cosine(_reply_weights(first), _reply_weights(second)) >= _ALIKE
