"""Deciding whether a raw message is one that is already stored."""

import re
import unicodedata
from collections import ChainMap, defaultdict
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from cachetools import FIFOCache

from insight_core.base.messages.model import RawMessage
from insight_core.base.text import PLACEHOLDER

# Two accounts may stamp one message a second apart; one account always gives the same time.
CLOCK_SKEW = 1
_MINUTE = 60
_CLAIMS_KEPT = 50_000
_WRITTEN_MENTION = re.compile(r"@\S+")


class Delivery(NamedTuple):
    """What repeats exactly when a message is delivered twice."""

    bot_id: str
    message_id: str
    time: int
    user_id: str

    def to_the_minute(self) -> Delivery:
        return self._replace(time=minute_start(self.time))


class Stored(NamedTuple):
    seq: int
    bot_id: str
    time: int
    user_id: str
    text: str
    is_speech: bool = True
    lacks_seconds: bool = False

    @classmethod
    def of(cls, seq: int, new: RawMessage) -> Stored:
        return cls(seq, new.bot_id, new.time, new.user_id, new.text, lacks_seconds=new.lacks_seconds)


class Source:
    """One file, or one live connection.

    It remembers the messages that each of its accounts has lately shown. An account shows a message
    once, so equal text under a new id is a real repeat: the nth occurrence matches the nth.
    """

    def __init__(self, *, is_live: bool = False) -> None:
        self.is_live = is_live
        self._claims: MutableMapping[tuple[str, str, int], None] = FIFOCache(_CLAIMS_KEPT)

    def has_shown(self, raw_message: RawMessage, seq: int) -> bool:
        return (raw_message.bot_id, raw_message.group_id, seq) in self._claims

    def claim(self, raw_message: RawMessage, seq: int) -> None:
        self._claims[raw_message.bot_id, raw_message.group_id, seq] = None

    @contextmanager
    def transaction(self) -> Iterator[Source]:
        """Its claims last only if it succeeds: after a rollback they would turn the retry into a repeat."""
        inner = Source(is_live=self.is_live)
        inner._claims = claims = ChainMap({}, self._claims)
        yield inner
        self._claims.update(claims.maps[0])


class DuplicateFinder:
    """One chat's messages around the time of some raw messages, by sender, text and time."""

    def __init__(self, stored: Iterable[Stored]) -> None:
        self._by_words: defaultdict[tuple[str, str | None], dict[int, list[Stored]]] = defaultdict(dict)
        for message in stored:
            self.add(message)

    def add(self, message: Stored) -> None:
        words = _words(message.text) if message.text or message.is_speech else None  # None: it was recalled
        self._by_words[message.user_id, words].setdefault(message.time, []).append(message)

    def match(self, raw_message: RawMessage, source: Source) -> int | None:
        """A recalled message matches any words, or another export would bring them back."""
        for words in (_words(raw_message.text), None):
            by_time = self._by_words.get((raw_message.user_id, words))
            if by_time is None:
                continue
            for time in possible_times(raw_message):
                for message in by_time.get(time, ()):
                    if _could_be(message, raw_message, source):
                        return message.seq
        return None

    def match_blank(self, raw_message: RawMessage, source: Source) -> int | None:
        """For a message that has lost its words: whatever its sender said then that is not accounted for."""
        times = possible_times(raw_message)
        theirs = (by_time for (user, _), by_time in self._by_words.items() if user == raw_message.user_id)
        near = (message for by_time in theirs for time in times for message in by_time.get(time, ()))
        return next(
            (
                message.seq
                for message in sorted(near, key=lambda message: abs(message.time - raw_message.time))
                if _could_be(message, raw_message, source)
            ),
            None,
        )


def minute_start(time: int) -> int:
    return time - time % _MINUTE


def possible_times(raw_message: RawMessage) -> Sequence[int]:
    """Those under which it may be stored already."""
    time = raw_message.time
    if raw_message.lacks_seconds:
        return range(time, time + _MINUTE)
    return (*range(time - CLOCK_SKEW, time + CLOCK_SKEW + 1), minute_start(time))


def resaved(offered: Sequence[Delivery], delivered: Mapping[Delivery, int]) -> dict[Delivery, int]:
    """Those that differ from an earlier delivery only by the seconds that a spreadsheet cut from one.

    Words are not compared, since it also turns "007" into 7 and an emoji into "??".
    """
    if not (offered and delivered):
        return {}
    cut = {delivery.to_the_minute(): seq for delivery, seq in delivered.items()}
    return {each: seq for each in offered if (seq := cut.get(each) or delivered.get(each.to_the_minute()))}


def _could_be(message: Stored, raw_message: RawMessage, source: Source) -> bool:
    if message.lacks_seconds or raw_message.lacks_seconds:
        is_on_time = minute_start(message.time) == minute_start(raw_message.time)
    else:
        skew = 0 if message.bot_id == raw_message.bot_id else CLOCK_SKEW
        is_on_time = abs(message.time - raw_message.time) <= skew
    return is_on_time and not source.has_shown(raw_message, message.seq)


def _words(text: str) -> str:
    """What every format agrees on. Some write a mention into the text, and each places media its own way."""
    if "[" in text:
        text = PLACEHOLDER.sub(" ", text)
    if "@" in text:
        text = _WRITTEN_MENTION.sub("", text)
    return unicodedata.normalize("NFC", "".join(text.split()))
