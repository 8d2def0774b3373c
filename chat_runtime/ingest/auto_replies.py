"""Telling an auto-responder from a person, so that it cannot keep the bot talking.

Speed does not tell them apart, and neither does the length of a chat. What an auto-responder cannot do is
say something new. So each answer to a repeat uses up some patience, and anything new restores it all.
"""

import re
from collections import deque
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

from cachetools import LRUCache

from insight_core.base.clock import HOUR
from insight_core.base.text import fold

_TAG = re.compile(r"^\W{0,3}(?:@\S+ )?[\[【(<]\s*(?:qq)?(?:自[动動]回[复覆復]|auto[- ]?reply)\s*[\]】)>]")
_AWAY = re.compile(r"忙|不在|不方便|离开|稍[后等]|回复|\b(?:busy|away|later)\b")
_QUESTION = re.compile(r"[?吗呢啥几哪谁]|什么|怎么|多少")
_NUMBER = re.compile(r"\d+")
_NOT_WORDS = re.compile(r"[\W_]+")
_CHARACTERS_READ = 200
_SENTENCE = 8  # characters; people do repeat what is shorter, such as 嗯 and 哈哈哈
_ALIKE = 0.6
_PATIENCE = 11
_REMEMBERED = 20
_PAUSE_SECONDS = HOUR / 2  # an auto-responder reacts to the answer; whoever comes back later is a person
_SENDERS_KEPT = 5000


@dataclass(frozen=True, slots=True)
class Wording:
    """Hashes only, so that no words are held past a recall."""

    exact: int
    parts: frozenset[int]  # a notice's pairs of characters; anything else is compared whole
    is_notice: bool  # it could be a template: an excuse, or a whole statement
    is_tagged: bool

    @classmethod
    def of(cls, text: str) -> Self:
        folded = fold(text[:_CHARACTERS_READ])
        words = _NOT_WORDS.sub("", folded) or folded
        is_notice = bool(_AWAY.search(folded)) or (len(words) >= _SENTENCE and not _QUESTION.search(folded))
        if is_notice:  # a template counts and tells the time; a person's next number is a new question
            words = _NUMBER.sub("0", words)
        parts = frozenset(map(hash, pairwise(f" {words} ") if is_notice else [words]))
        return cls(hash(folded), parts, is_notice, _TAG.match(folded) is not None)

    def resembles(self, other: Wording) -> bool:
        return 2 * len(self.parts & other.parts) >= _ALIKE * (len(self.parts) + len(other.parts))


@dataclass
class _Answered:
    wordings: deque[Wording] = field(default_factory=lambda: deque(maxlen=_REMEMBERED))
    spent: int = 0
    at: float = 0

    def spent_after(self, wording: Wording) -> int:
        """The same notice gets three answers in all, a reworded one six, and a short phrase twice as many."""
        alike = [each for each in self.wordings if wording.resembles(each)]
        if not alike:
            return 0
        same_as = alike if wording.is_notice else [self.wordings[-1]]
        is_same = any(each.exact == wording.exact for each in same_as)
        return self.spent + (2 if wording.is_notice else 1) * (2 if is_same else 1)


class AutoReplies:
    """What each sender said that the bot answered, by chat."""

    def __init__(self) -> None:
        self._senders = LRUCache[tuple[str, str], _Answered](_SENDERS_KEPT)

    def is_automatic(self, chat_id: str, user_id: str, wording: Wording, now: float) -> bool:
        answered = self._answered(chat_id, user_id, now)
        answered.at = now  # one that goes on unanswered has made no pause
        return wording.is_tagged or answered.spent_after(wording) >= _PATIENCE

    def note_answered(self, chat_id: str, user_id: str, wording: Wording, now: float) -> None:
        answered = self._senders[chat_id, user_id] = self._answered(chat_id, user_id, now)
        answered.spent, answered.at = answered.spent_after(wording), now
        answered.wordings.append(wording)

    def _answered(self, chat_id: str, user_id: str, now: float) -> _Answered:
        answered = self._senders.get((chat_id, user_id))
        return answered if answered and now - answered.at < _PAUSE_SECONDS else _Answered()
