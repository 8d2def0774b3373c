"""A group's live topics. They hold message numbers; the words stay in the database."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from insight_core.base.messages.model import Message, Speaker
from insight_core.base.settings.attention import AttentionSettings
from insight_core.threads import Link

_LINES_KEPT = 30
_JUST_NOW = 5  # messages


@dataclass(frozen=True, slots=True)
class Line:
    seq: int
    position: int  # among the group's messages that the board has seen
    time: int
    person: str | None  # None for a bot
    keywords: Mapping[str, bool]  # those that it holds, and for each whether it is the persona's own


@dataclass(slots=True, eq=False)
class Topic:
    id: int  # the seq of the message that opened it
    lines: deque[Line] = field(default_factory=lambda: deque(maxlen=_LINES_KEPT))
    size: int = 0
    factor: float = 1  # the bot's silences and words so far
    has_spoken: bool = False
    looked_through: int = 0  # the last message that the LLM has seen
    summary_id: int | None = None
    summary_through: int = 0
    last_silence: str = ""  # so that one reason is stored once

    @property
    def unseen(self) -> list[Line]:
        return [line for line in self.lines if line.seq > self.looked_through]


class TopicBoard:
    """An evicted topic is not considered, but it returns if it is answered before it would have ended."""

    def __init__(self) -> None:
        self.active: list[Topic] = []
        self.position = 0
        self._evicted: list[Topic] = []

    def add(
        self, message: Message, link: Link, keywords: Mapping[str, bool], settings: AttentionSettings
    ) -> Topic:
        self.position += 1
        for topics in (self.active, self._evicted):
            topics[:] = (
                each for each in topics if self.position - each.lines[-1].position <= settings.expiry_messages
            )
        topic = self._home(message, link, keywords, settings) or Topic(message.seq)
        person = message.user_id if message.speaker is Speaker.HUMAN else None
        topic.lines.append(Line(message.seq, self.position, message.time, person, keywords))
        topic.size += 1
        topic = self._joined(topic, settings)
        if topic not in self.active:
            self._evicted = [each for each in self._evicted if each is not topic]
            while len(self.active) >= settings.max_topics:
                least = min(self.active, key=lambda each: (self.activity(each, settings), each.id))
                self.active.remove(least)
                self._evicted.append(least)
            self.active.append(topic)
        return topic

    def topic_of(self, seq: int | None) -> Topic | None:
        return next(
            (each for each in (*self.active, *self._evicted) if any(line.seq == seq for line in each.lines)),
            None,
        )

    def activity(self, topic: Topic, settings: AttentionSettings) -> int:
        """How many of the group's latest messages are the topic's."""
        return sum(self.position - line.position < settings.expiry_messages for line in topic.lines)

    def _home(
        self, message: Message, link: Link, keywords: Mapping[str, bool], settings: AttentionSettings
    ) -> Topic | None:
        """The topic of its parent, unless the link is a guess and something better speaks for another."""
        linked = self.topic_of(link.parent_seq)
        if linked and message.quoted_seq is not None:
            return linked
        is_guess = link.confidence < settings.capture_below
        if interests := {word for word, is_own in keywords.items() if is_own}:
            theirs = linked and message.user_id in self._people(linked, settings)
            return self._sharing(interests, message.user_id, settings) or (
                linked if theirs or not is_guess else None
            )
        # Where the bot has just spoken, it expects to be answered.
        return next((each for each in self.active if each.has_spoken and is_guess), linked)

    def _joined(self, topic: Topic, settings: AttentionSettings) -> Topic:
        """One wrong link splits a talk in two. A short topic among the same people is the other half."""
        people = self._people(topic, settings)
        for other in (*self.active, *self._evicted):
            small, large = sorted((topic, other), key=lambda each: (each.size, -each.id))
            is_fragment = (
                other is not topic and small.size <= settings.summary_after and not small.looked_through
            )
            shared = people & self._people(other, settings) if is_fragment else set()
            if len(shared) >= 2 and 3 * len(shared) >= 2 * len(self._people(small, settings)):
                large.lines = deque(
                    sorted((*small.lines, *large.lines), key=lambda line: line.position), _LINES_KEPT
                )
                large.size += small.size
                self.active, self._evicted = (
                    [each for each in topics if each is not small] for topics in (self.active, self._evicted)
                )
                return large
        return topic

    def _people(self, topic: Topic, settings: AttentionSettings) -> set[str]:
        return {line.person for line in self._recent(topic, settings) if line.person}

    def _recent(self, topic: Topic, settings: AttentionSettings) -> Iterator[Line]:
        return (line for line in topic.lines if self.position - line.position <= settings.expiry_messages)

    def _sharing(self, words: set[str], person: str, settings: AttentionSettings) -> Topic | None:
        """The topic that last used one of these words, if that was just now or the person is part of it."""
        uses = [
            (person in self._people(topic, settings), line.position, topic)
            for topic in (*self.active, *self._evicted)
            for line in self._recent(topic, settings)
            if not words.isdisjoint(line.keywords)
        ]
        is_theirs, position, topic = max(uses, key=lambda use: use[:-1], default=(False, 0, None))
        return topic if is_theirs or self.position - position <= _JUST_NOW else None
