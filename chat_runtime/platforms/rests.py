"""Where an account sends nothing for a while, and why. A rest is as narrow as its cause."""

import asyncio
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from pydantic import BaseModel

from chat_runtime.platforms.base import Cause, Outcome, Sent
from insight_core.base.clock import DAY, Clock, minute_of
from insight_core.base.health_records import read_record, record_lock, record_path, write_record
from insight_core.base.home import Home
from insight_core.base.messages.events import UNTIL_LIFTED, MuteEvent
from insight_core.base.messages.private import private_peer
from insight_core.base.settings import Settings

log = logging.getLogger(__name__)

_RECORD = "rests"
_EVERY_CHAT = ""
_RATE_LIMIT_SECONDS = 60
_LATEST_SHOWN = 366 * DAY
_EXPLANATIONS = {
    Cause.MUTED: "it is muted",
    Cause.NOT_IN_GROUP: "it is not in the group",
    Cause.NOT_FRIEND: "the person is not its friend",
    Cause.TEMPORARY_SESSION: "the QQ side does not send to a temporary session",
    Cause.RATE_LIMITED: "QQ limits how often it may speak",
    Cause.RISK_CONTROL: "QQ has put it under risk control",
    Cause.PAUSED: "its sends keep failing",
}


class _Source(StrEnum):
    """How a rest became known. A chat can have one of each, and they end apart."""

    OWN_MUTE = "own_mute"
    GROUP_MUTE = "group_mute"
    SEND = "send"


@dataclass(frozen=True, slots=True)
class _Rest:
    bot_id: str
    chat_id: str
    source: _Source
    cause: Cause
    until: float

    @property
    def key(self) -> tuple[str, str, _Source]:
        return self.bot_id, self.chat_id, self.source


class _Record(BaseModel):
    rests: list[_Rest]


class Rests:
    """They outlast a restart, but for a private chat's, whose id would keep a member's on disk."""

    def __init__(self, home: Home, settings: Callable[[], Settings], clock: Clock) -> None:
        self._home, self._settings, self._clock = home, settings, clock
        record = read_record(record_path(home, _RECORD), _Record)
        self._saved = record.rests if record else []
        self._rests = {rest.key: rest for rest in self._saved}
        self._saving = asyncio.Lock()
        # Failures in a row that came with no reason: by account, and by account and chat.
        self._failed_chats: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._failures: Counter[tuple[str, str]] = Counter()

    def cause(self, bot_id: str, chat_id: str) -> Cause | None:
        """Why the account is resting from this chat, if it is."""
        keys = ((bot_id, place, source) for place in (_EVERY_CHAT, chat_id) for source in _Source)
        found = filter(None, map(self._rests.get, keys))
        return next((rest.cause for rest in found if rest.until > self._clock()), None)

    def faults(self) -> list[str]:
        return [self._describe(rest) for rest in self._current() if self._is_fault(rest)]

    def warnings(self) -> list[str]:
        found = (self._describe(rest) for rest in self._current() if not self._is_fault(rest))
        return list(dict.fromkeys(found))

    async def note_send(self, bot_id: str, chat_id: str, sent: Sent) -> None:
        pause = self._settings().sending.pause_seconds
        if sent.outcome is Outcome.SENT:
            self.note_delivery(bot_id, chat_id)
            return
        match sent.cause:
            case Cause.OFFLINE:  # the platform knows when it is back
                return
            case None:
                self._count_failure(bot_id, chat_id)
            case Cause.RISK_CONTROL:
                self._begin(bot_id, _EVERY_CHAT, sent.cause, pause)
            case Cause.RATE_LIMITED:
                self._begin(bot_id, chat_id, sent.cause, min(pause, _RATE_LIMIT_SECONDS))
            case _:
                self._begin(bot_id, chat_id, sent.cause, pause)
        await self._save()

    def note_delivery(self, bot_id: str, chat_id: str) -> None:
        """A message of the account's own got through, so its failures are no longer in a row."""
        self._failed_chats.pop(bot_id, None)
        self._failures.pop((bot_id, chat_id), None)

    async def note_mute(self, mute: MuteEvent) -> None:
        """A notice says for how long, so it replaces what a failed send suggested."""
        source = _Source.GROUP_MUTE if mute.whole_group else _Source.OWN_MUTE
        rest = _Rest(mute.bot_id, mute.chat_id, source, Cause.MUTED, mute.until)
        self._rests[rest.key] = rest
        self.end(mute.bot_id, mute.chat_id)
        await self._save()

    def note_gap(self, bot_id: str) -> None:
        """The notice that lifted a mute may have been lost, so in time a send has to find out."""
        now, pause = self._clock(), self._settings().sending.pause_seconds
        for rest in self._current():
            if rest.bot_id == bot_id and rest.source is not _Source.SEND:
                trusted_for = pause if rest.source is _Source.GROUP_MUTE else DAY
                self._rests[rest.key] = replace(rest, until=min(rest.until, now + trusted_for))

    def end(self, bot_id: str, chat_id: str) -> None:
        """What made sends to this chat fail has changed."""
        self._rests.pop((bot_id, chat_id, _Source.SEND), None)
        self._failures.pop((bot_id, chat_id), None)
        self._failed_chats[bot_id].pop(chat_id, None)

    def _count_failure(self, bot_id: str, chat_id: str) -> None:
        """One chat's failures cannot show that the account is at fault."""
        limits, failed = self._settings().sending, self._failed_chats[bot_id]
        failed[chat_id] += 1
        self._failures[bot_id, chat_id] += 1
        if len(failed) > 1 and failed.total() >= limits.max_failures:
            self._begin(bot_id, _EVERY_CHAT, Cause.PAUSED, limits.pause_seconds)
        elif self._failures[bot_id, chat_id] >= limits.max_failures:
            self._begin(bot_id, chat_id, Cause.PAUSED, limits.pause_seconds)

    def _begin(self, bot_id: str, chat_id: str, cause: Cause, seconds: float) -> None:
        rest = _Rest(bot_id, chat_id, _Source.SEND, cause, min(self._clock() + seconds, UNTIL_LIFTED))
        self._rests[rest.key] = rest
        level = logging.ERROR if self._is_fault(rest) else logging.WARNING
        log.log(level, "A send failed, and %s.", self._describe(rest))

    def _current(self) -> Iterator[_Rest]:
        now = self._clock()
        return (rest for rest in list(self._rests.values()) if rest.until > now)

    def _is_fault(self, rest: _Rest) -> bool:
        """The whole account is stopped, or may as well be: nothing has got through since it began to fail."""
        keeps_failing = self._failed_chats[rest.bot_id].total() >= self._settings().sending.max_failures
        return rest.chat_id == _EVERY_CHAT or (rest.cause is Cause.PAUSED and keeps_failing)

    def _describe(self, rest: _Rest) -> str:
        place = "a private chat" if private_peer(rest.chat_id) else f"group {rest.chat_id}"
        where = "" if rest.chat_id == _EVERY_CHAT else f"in {place}, "
        has_end = rest.until - self._clock() < _LATEST_SHOWN
        end = minute_of(rest.until, self._settings().timezone) if has_end else "further notice"
        return f"{where}account {rest.bot_id} is paused: {_EXPLANATIONS[rest.cause]} (until {end})"

    async def _save(self) -> None:
        async with self._saving:
            self._rests = {rest.key: rest for rest in self._current()}
            kept = [rest for rest in self._rests.values() if not private_peer(rest.chat_id)]
            if kept == self._saved:
                return
            try:
                await asyncio.to_thread(self._write, _Record(rests=kept))
            except OSError as error:
                log.error("Mutes and pauses were not saved, so a restart would forget them: %s", error)
            else:
                self._saved = kept

    def _write(self, record: _Record) -> None:
        with record_lock(self._home, _RECORD):
            write_record(record_path(self._home, _RECORD), record)
