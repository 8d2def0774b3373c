"""What wakes the bot, and what keeps two bots from waking each other for ever."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import lru_cache

from chat_runtime.heard import Heard
from insight_core.messages.model import Speaker
from insight_core.messages.private import private_peer
from insight_core.messages.text import fold
from insight_core.settings.bot import TurnSettings
from insight_core.style.screening import spoken_text

_VETO = re.compile(r"(?:@\S+ )?不可以[\s!！。.~～]*")


def is_veto(text: str) -> bool:
    return _VETO.fullmatch(text) is not None


def addressed_text(text: str, names: Sequence[str]) -> str:
    """What is said to the bot, without the name that it opens with."""
    spoken = spoken_text(text, {name.casefold() for name in names})
    called = _name_pattern(tuple(names)).match(spoken.lower())
    return spoken[called.end() :].lstrip(" ,，:：") if called else spoken


def woken_bot(heard: Heard, connected: Container[str], names: Sequence[str]) -> str | None:
    """The account that a person addressed by an @, a quote, its name or a private message."""
    message = heard.message
    if message.speaker is not Speaker.HUMAN:
        return None
    addressed = [*message.mentions, *([heard.quoted.user_id] if heard.quoted else [])]
    if private_peer(heard.chat.group_id) or _name_pattern(tuple(names)).search(fold(message.text)):
        addressed.append(heard.bot_id)
    return next((account for account in addressed if account in connected), None)


@lru_cache(maxsize=256)
def _name_pattern(names: tuple[str, ...]) -> re.Pattern[str]:
    """A Latin name must stand alone: "Al" is not in "also"."""
    folded = (re.escape(fold(name)) for name in names)
    return re.compile(
        "|".join(rf"(?<![a-z0-9]){name}(?![a-z0-9])" if name.isascii() else name for name in folded)
    )


@dataclass
class _Run:
    count: int
    last: float


class Exchanges:
    """Counts each account's run of exchanges with the bot in one chat. Nothing marks an ordinary account as
    a bot, so a run that goes on is cut off, until it has cooled or someone new has spoken to the bot."""

    def __init__(self) -> None:
        self._runs: dict[str, _Run] = {}

    def allows(self, user_id: str, now: float, settings: TurnSettings) -> bool:
        self._runs = {
            user: run for user, run in self._runs.items() if now - run.last < settings.cool_off_seconds
        }
        return user_id not in self._runs or self._runs[user_id].count < settings.max_exchanges

    def count(self, user_id: str, now: float) -> None:
        if user_id not in self._runs:
            for run in self._runs.values():
                run.count = 0
        run = self._runs.setdefault(user_id, _Run(0, now))
        run.count, run.last = run.count + 1, now
