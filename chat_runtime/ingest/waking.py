"""What wakes the bot, and what keeps two bots from waking each other for ever."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass

from chat_runtime.ingest.incoming import IncomingMessage
from insight_core.base.messages.addressing import names_the_bot
from insight_core.base.messages.model import Speaker
from insight_core.base.messages.private import private_peer
from insight_core.base.settings.bot import TurnSettings

_VETO = re.compile(r"(?:@\S+ )?不可以[\s!！。.~～]*")


def is_veto(text: str) -> bool:
    return _VETO.fullmatch(text) is not None


def woken_bot(incoming: IncomingMessage, connected: Container[str], names: Sequence[str]) -> str | None:
    """The account that a person addressed by an @, a quote, its name or a private message."""
    message = incoming.message
    if message.speaker is not Speaker.HUMAN:
        return None
    addressed = [*message.mentions, *([incoming.quoted.user_id] if incoming.quoted else [])]
    if private_peer(incoming.chat.group_id) or names_the_bot(message.text, names):
        addressed.append(incoming.bot_id)
    return next((account for account in addressed if account in connected), None)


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
