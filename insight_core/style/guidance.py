"""The style guidance for one turn, from a materialized profile."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from insight_core.safety import SafetyFilter
from insight_core.settings import GroupSettings
from insight_core.style.documents import BehaviorPattern, ContinuationPattern, Pattern, Profile
from insight_core.style.labels import HOSTILE_ACTIONS
from insight_core.style.similarity import TextIndex, cosine, term_weights
from insight_core.templates import template

AnyPattern = TypeVar("AnyPattern", bound=Pattern)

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

    def render(self) -> str:
        if not self:
            return ""
        blocks = template("insight_core.style", "guidance.j2")
        return blocks.render(pairs=self.pairs, patterns=self.patterns, habits=self.habits).strip()


class StyleGuide:
    def __init__(self, profile: Profile) -> None:
        # Newest first, so that the newer of two equal matches wins.
        self._pairs = [LearnedPair(**dict(pair)) for pair in reversed(profile.direct_pairs)]
        self._habits = [habit for habit in profile.continuation_patterns if habit.injectable]
        patterns = [
            pattern
            for pattern in profile.behavior_patterns
            if pattern.injectable and pattern.interaction_action not in HOSTILE_ACTIONS
        ]
        self._pattern_of = [pattern for pattern in patterns for _ in pattern.representative_triggers]
        self._habit_of = [habit for habit in self._habits for _ in habit.representative_triggers]
        self._index = TextIndex(
            [pair.trigger_text for pair in self._pairs]
            + [trigger for each in (*patterns, *self._habits) for trigger in each.representative_triggers]
        )

    def look_up(
        self, text: str, settings: GroupSettings, safety: SafetyFilter, recent_replies: Sequence[str] = ()
    ) -> Guidance:
        """`recent_replies` are the bot's own, oldest first."""
        limits = settings.guidance
        scores = self._index.similarities(text)
        patterns_start = len(self._pairs)
        habits_start = patterns_start + len(self._pattern_of)
        avoided = list(islice(reversed(recent_replies), limits.recent_replies))
        matches = (self._pairs[index] for index in _best(scores[:patterns_start], limits.pair_similarity))
        pairs = list(islice(_fresh(matches, avoided, lambda text: not safety.hazard(text)), limits.max_pairs))
        patterns = (
            []
            if pairs
            else _matching(self._pattern_of, scores[patterns_start:habits_start], limits.pattern_similarity)
        )
        habits = _matching(self._habit_of, scores[habits_start:], limits.pair_similarity)
        if not habits and (pairs or patterns):
            habits = self._habits  # the commonest comes first
        return Guidance(pairs, patterns[: limits.max_patterns], habits[: limits.max_habits])


def _best(scores: NDArray[np.float64], threshold: float) -> list[int]:
    (above,) = (scores > threshold).nonzero()
    return sorted(above.tolist(), key=lambda index: -scores.item(index))


def _matching(owners: list[AnyPattern], scores: NDArray[np.float64], threshold: float) -> list[AnyPattern]:
    return list({id(owners[index]): owners[index] for index in _best(scores, threshold)}.values())


def _fresh(
    pairs: Iterator[LearnedPair], avoided: list[str], is_safe: Callable[[str], bool]
) -> Iterator[LearnedPair]:
    """Pairs that are safe, and whose reply is like neither an avoided one nor one already given."""
    for pair in pairs:
        if not any(_alike(pair.reply_text, reply) for reply in avoided) and (
            is_safe(pair.reply_text) and is_safe(pair.trigger_text)
        ):
            avoided.append(pair.reply_text)
            yield pair


def _alike(first: str, second: str) -> bool:
    return first == second or cosine(_reply_weights(first), _reply_weights(second)) >= _ALIKE
