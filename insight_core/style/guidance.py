"""The style guidance for one turn, from a materialized profile."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json, to_json

from insight_core.base.safety import SafetyFilter
from insight_core.base.settings import GroupSettings
from insight_core.base.templates import template
from insight_core.base.text import PLACEHOLDER, one_line, stable_hash
from insight_core.models.labels import HOSTILE_ACTIONS
from insight_core.style.bans import NO_RULINGS, Review
from insight_core.style.direct import DirectReply, phrases_for, trigger_key
from insight_core.style.documents import BehaviorPattern, ContinuationPattern, DirectPair, Pattern, Profile
from insight_core.style.message_kinds import MessageKind, kind_of
from insight_core.style.packed import Packed
from insight_core.style.rotation import Rotation
from insight_core.style.similarity import TextIndex, like_any

_TYPICAL_TRIGGER = 48  # characters; a longer one costs more and teaches no more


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
    close: int = 0  # how many of the first pairs resemble the message; the others are merely typical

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
            "direct_example": self.pairs[: self.close],
            "typical_example": self.pairs[self.close :],
            "behavior_pattern": self.patterns,
            "continuation_pattern": self.habits,
        }
        return [name for name, items in held.items() if items]

    def render(self) -> str:
        return f"{self.render_pairs()}\n\n{self.render_patterns()}".strip()

    def render_pairs(self) -> str:
        return template(__package__, "examples.j2").render(pairs=self.pairs).strip() if self.pairs else ""

    def render_patterns(self) -> str:
        if not (self.patterns or self.habits):
            return ""
        return template(__package__, "guidance.j2").render(patterns=self.patterns, habits=self.habits).strip()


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


class _Pairs:
    """The pairs, each put through the output filter at most once while that stays the same."""

    _PASSED, _FAILED = 1, 2

    def __init__(self, pairs: Sequence[DirectPair]) -> None:
        documents = (to_json((each.trigger_text, each.reply_text, each.source_example_id)) for each in pairs)
        self._packed = Packed(documents, _parse_pair)
        self._output: _OutputFilter | None = None
        self._verdicts = bytearray()

    def __len__(self) -> int:
        return len(self._packed)

    def fresh(
        self, numbers: Iterable[int], avoided: list[str], output: _OutputFilter
    ) -> Iterator[LearnedPair]:
        """Those that pass, and whose reply is like none in `avoided`, to which it is then added."""
        if output != self._output:
            self._output, self._verdicts = output, bytearray(len(self))
        verdicts = self._verdicts
        for number in numbers:
            if verdicts[number] == self._FAILED:
                continue
            pair = self._packed[number]
            # A model cannot send the picture, and would write its placeholder.
            words = one_line(PLACEHOLDER.sub(" ", pair.reply_text))
            if not words or like_any(words, avoided):
                continue
            if verdicts[number] or output.passes(
                [pair.source_example_id], pair.reply_text, pair.trigger_text
            ):
                verdicts[number] = self._PASSED
                avoided.append(words)
                yield pair._replace(reply_text=words)
            else:
                verdicts[number] = self._FAILED


class StyleGuide:
    """Each lookup moves the typical pairs on. Two guides to one profile give the same series."""

    def __init__(self, profile: Profile) -> None:
        pairs = profile.direct_pairs[::-1]  # newest first, so that the newer of two equal matches wins
        habits = [habit for habit in profile.continuation_patterns if habit.injectable]
        patterns = [
            pattern
            for pattern in profile.behavior_patterns
            if pattern.injectable and pattern.interaction_action not in HOSTILE_ACTIONS
        ]
        self._pairs = _Pairs(pairs)
        self._patterns = _Patterns(patterns, BehaviorPattern)
        self._habits = _Patterns(habits, ContinuationPattern)
        self._direct = {trigger_key(each.trigger_text): each for each in profile.direct_triggers}
        self._index = TextIndex(
            [pair.trigger_text for pair in pairs]
            + [trigger for each in (*patterns, *habits) for trigger in each.representative_triggers]
        )
        # Neighbours in time share a subject, which a model would take up. So they are shuffled.
        shuffled = sorted(range(len(pairs)), key=lambda number: stable_hash(pairs[number].source_example_id))
        by_kind = defaultdict[MessageKind, list[int]](list)
        for number in shuffled:
            if len(trigger := pairs[number].trigger_text) <= _TYPICAL_TRIGGER:
                by_kind[kind_of(trigger)].append(number)
        self._typical = {kind: Rotation(numbers) for kind, numbers in by_kind.items()}
        self._any_kind = Rotation(shuffled)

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
        closest = _best(scores[:patterns_start], limits.pair_similarity)
        pairs, close = self._choose(
            text, closest, limits.max_pairs, _latest(recent_replies, settings), output
        )
        like = self._patterns.matching(scores[patterns_start:habits_start], limits.pattern_similarity)
        patterns = [] if close else self._patterns.take(like, limits.max_patterns, output)
        like = self._habits.matching(scores[habits_start:], limits.pair_similarity)
        habits = self._habits.take(like, limits.max_habits, output)
        if not habits and (close or patterns):
            habits = self._habits.take(None, limits.max_habits, output)
        return Guidance(pairs, patterns, habits, close)

    def _choose(
        self, text: str, closest: list[int], places: int, avoided: list[str], output: _OutputFilter
    ) -> tuple[list[LearnedPair], int]:
        """The pairs, and how many are close. The last place always rotates, so no text gets a fixed set."""
        chosen: list[LearnedPair] = []

        def fill(up_to: int, numbers: Iterable[int]) -> None:
            chosen.extend(islice(self._pairs.fresh(numbers, avoided, output), max(0, up_to - len(chosen))))

        fill(places - (places > 1), closest)
        close, seed = len(chosen), stable_hash(text)
        if typical := self._typical.get(kind_of(text)):
            fill(places if len(typical) >= 2 * places else places - 1, typical.lap(seed))
        fill(places, self._any_kind.lap(seed))
        return chosen, close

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
            is_fresh = not like_any(phrase, avoided)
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
