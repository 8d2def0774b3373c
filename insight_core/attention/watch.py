"""Whether one group's talk is worth a call to the LLM. No I/O: the live bot and a replay both drive it."""

from collections import deque
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum

from insight_core.attention.interest import Interest, interest_in, keyword_digest, keywords_in, softmax
from insight_core.attention.topics import Topic, TopicBoard
from insight_core.base.clock import HOUR
from insight_core.base.messages.model import Message, Speaker
from insight_core.base.settings import GroupSettings
from insight_core.base.settings.attention import AttentionSettings
from insight_core.threads import Link

_COMMONNESS_MESSAGES = 300


class Silence(StrEnum):
    NO_INTEREST = "no_interest"
    QUIETED = "quieted"
    COOLING = "cooling"
    NO_ALLOWANCE = "no_allowance"
    HEAVY_MOOD = "heavy_mood"
    DECLINED = "declined"


@dataclass(frozen=True, slots=True)
class Choice:
    topic: Topic
    scores: Mapping[str, float]
    keywords: list[str]  # digests
    silence: Silence | None = None  # None: ask the LLM


class Watch:
    """Calls are paid from an allowance that each message adds to. A topic that pulls hard may borrow
    against later messages, and a weak one waits until something is saved."""

    def __init__(self) -> None:
        self.board = TopicBoard()
        self.allowance = 1.0
        self.quiet_until = 0.0
        self.affinity: Mapping[str, float] = {}
        self.spoke_at: deque[float] = deque(maxlen=100)
        self._commonness: dict[str, float] = {}
        self._touched: set[int] = set()

    def observe(
        self, message: Message, link: Link, trending: Collection[str], settings: GroupSettings
    ) -> None:
        if message.speaker is Speaker.NOBODY:
            return
        limits, is_human = settings.attention, message.speaker is Speaker.HUMAN
        keywords = keywords_in(message.text, settings.persona.interests, trending) if is_human else {}
        topic = self.board.add(message, link, keywords, limits)
        if is_human:
            self._touched.add(topic.id)
            self.earn(1, limits)
            for word in {*self._commonness, *(word for word, is_own in keywords.items() if is_own)}:
                before = self._commonness.get(word, 0)
                self._commonness[word] = before + ((word in keywords) - before) / _COMMONNESS_MESSAGES

    def earn(self, messages: int, limits: AttentionSettings) -> None:
        self.allowance = min(
            self.allowance + messages * limits.calls_per_1000 / 1000, max(1, limits.max_saved_calls)
        )

    def choose(self, now: float, trending: Collection[str], limits: AttentionSettings) -> Choice | None:
        """The top topic among those that have just moved and are ready. None if nothing is new."""
        touched, self._touched = self._touched, set()
        ready = [each for each in self.board.active if each.id in touched and _is_ready(each, limits)]
        if not ready:
            return None
        interests = [
            interest_in(each, now, trending, self.affinity, self._commonness, limits)
            for each in self.board.active
        ]
        shares = softmax([each.score for each in interests])
        ranked = sorted(zip(interests, shares, strict=True), key=lambda pair: -pair[1])
        choices = [
            self._judge(interest, share, now, limits) for interest, share in ranked if interest.topic in ready
        ]
        choice = next((each for each in choices if each.silence is None), choices[0])
        if choice.silence and choice.topic.last_silence == choice.silence:
            return None
        choice.topic.last_silence = choice.silence or ""
        return choice

    def looked(self, topic: Topic, through: int, *, paid: bool) -> None:
        topic.looked_through = max(topic.looked_through, through)
        self.allowance -= paid

    def give_up(self, topic: Topic) -> None:
        """It is of no interest for as long as it lasts."""
        topic.factor = 0

    def decided(self, topic: Topic | None, now: float, limits: AttentionSettings, *, spoke: bool) -> None:
        if spoke:
            self.spoke_at.append(now)
        if topic:
            topic.factor *= limits.speaking_factor if spoke else limits.silence_factor
            topic.has_spoken |= spoke

    def _judge(self, interest: Interest, share: float, now: float, limits: AttentionSettings) -> Choice:
        scores = {
            "interest": interest.score,
            "share": share,
            "keywords": interest.matched,
            "liveliness": interest.liveliness,
            "factor": interest.topic.factor,
            "pull": interest.pull,
            "allowance": self.allowance,
        }
        words = sorted({keyword_digest(word) for line in interest.topic.unseen for word in line.keywords})
        rounded = {name: round(value, 3) for name, value in scores.items()}
        return Choice(interest.topic, rounded, words, self._objection(interest, now, limits))

    def _objection(self, interest: Interest, now: float, limits: AttentionSettings) -> Silence | None:
        if interest.score == 0:
            return Silence.NO_INTEREST
        if now < self.quiet_until:
            return Silence.QUIETED
        this_hour = [moment for moment in self.spoke_at if now - moment < HOUR]
        if len(this_hour) >= limits.per_hour or any(
            now - each < limits.cooldown_seconds for each in self.spoke_at
        ):
            return Silence.COOLING
        return (
            Silence.NO_ALLOWANCE
            if self.allowance < 1 - limits.max_borrowed_calls * interest.pull**2
            else None
        )


def _is_ready(topic: Topic, limits: AttentionSettings) -> bool:
    """It has a summary or is due one, and has moved on since the LLM last saw it."""
    is_long_enough = topic.size > limits.summary_after or topic.summary_id is not None
    return is_long_enough and len(topic.unseen) >= limits.look_again_after
