"""How much each topic draws the bot."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import exp

from insight_core.attention.topics import Line, Topic
from insight_core.base.files import digest
from insight_core.base.settings.attention import AttentionSettings
from insight_core.base.text import fold, stands_in
from insight_core.models.exposures import Outcome

_LINES_WEIGHED = 12
_LIVELY_LINES = 6
_LIVELY_SHARE = 2 / 3  # of the group's messages while it runs
_AFFINITY_RANGE = (0.3, 2.0)


@dataclass(frozen=True, slots=True)
class Interest:
    topic: Topic
    matched: float  # the sum over its keywords
    own: float  # the part of that which is the persona's, less what the group mentions all the time
    liveliness: float
    lines: int

    @property
    def score(self) -> float:
        return self.matched * self.liveliness * self.topic.factor

    @property
    def pull(self) -> float:
        """From 0 to 1: how much of the topic is a lively talk on the persona's own interests."""
        return min(1, self.own * self.liveliness * self.topic.factor / (max(self.lines, _LIVELY_LINES) / 2))


def keywords_in(text: str, interests: Iterable[str], trending: Iterable[str]) -> dict[str, bool]:
    folded = fold(text)
    found = {word: False for word in trending if stands_in(word, folded)}
    return found | {word: True for word in map(fold, interests) if word and stands_in(word, folded)}


def interest_in(
    topic: Topic,
    now: float,
    trending: Collection[str],
    affinity: Mapping[str, float],
    commonness: Mapping[str, float],
    settings: AttentionSettings,
) -> Interest:
    """Only what the LLM has not seen counts. `commonness` is the share of messages with a word."""
    lines = [line for line in topic.unseen if line.person][-_LINES_WEIGHED:]
    matched = own = 0.0
    for line in lines:
        liking = {word: affinity.get(keyword_digest(word), 1) if affinity else 1 for word in line.keywords}
        for word, is_own in line.keywords.items():
            matched += liking[word] * (
                settings.persona_weight * is_own + settings.trending_weight * (word in trending)
            )
        own += max(
            (
                liking[word] / (1 + 10 * commonness.get(word, 0))
                for word, is_own in line.keywords.items()
                if is_own
            ),
            default=0,
        )
    return Interest(topic, matched, own, _liveliness(lines, now, settings), len(lines))


def softmax(scores: Sequence[float]) -> list[float]:
    weights = [exp(score - max(scores)) for score in scores]
    return [weight / sum(weights) for weight in weights]


def affinities(reactions: Iterable[tuple[list[str], str]], settings: AttentionSettings) -> dict[str, float]:
    """By keyword digest: above 1 where people answered the bot, below where they told it off."""
    factors = {
        Outcome.FOLLOW_UP.value: settings.follow_up_factor,
        Outcome.NEGATIVE.value: settings.rebuke_factor,
    }
    lowest, highest = _AFFINITY_RANGE
    found: dict[str, float] = {}
    for keywords, outcome in reactions:
        for keyword in keywords:
            found[keyword] = min(max(found.get(keyword, 1) * factors.get(outcome, 1), lowest), highest)
    return found


def keyword_digest(word: str) -> str:
    return digest(word.encode())


def _liveliness(lines: Sequence[Line], now: float, settings: AttentionSettings) -> float:
    """One person alone is no conversation, which also keeps two bots from talking each other up."""
    if len({line.person for line in lines}) < 2:
        return 0
    recent = sum(0.5 ** (max(0, now - line.time) / settings.half_life_seconds) for line in lines)
    floor_held = len(lines) / (lines[-1].position - lines[0].position + 1)
    return float(min(1, recent / _LIVELY_LINES) * min(1, floor_held / _LIVELY_SHARE))
