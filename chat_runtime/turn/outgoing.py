"""The one gate that every outgoing message passes, since the operator's account answers for it."""

import asyncio
import logging
import time
from collections import defaultdict
from dataclasses import dataclass, field

from chat_runtime.group_files import GroupFileCache
from chat_runtime.metrics import Metrics
from chat_runtime.platforms.base import Outcome, Platform
from chat_runtime.turn.deliveries import Deliveries
from chat_runtime.turn.gate import objection
from chat_runtime.turn.journal import RECALLED, Ending
from chat_runtime.turn.replies import Reply
from insight_core.base.messages.parts import Text
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)


@dataclass
class _Pace:
    next_free: float = 0
    failures: int = 0
    paused_until: float = 0


@dataclass(frozen=True)
class Outgoing:
    workspace: Workspace
    platform: Platform
    file_cache: GroupFileCache
    deliveries: Deliveries
    metrics: Metrics
    _paces: defaultdict[str, _Pace] = field(default_factory=lambda: defaultdict(_Pace))

    def objection(self, reply: Reply) -> str | None:
        chat_id = reply.context.chat_id
        return objection(reply, self.workspace.safety(chat_id), self.file_cache.group(chat_id))

    def is_open(self, bot_id: str, chat_id: str) -> bool:
        return (
            self.workspace.settings.mode_of(chat_id).speaks
            and bot_id in self.platform.connected
            and not self.platform.is_muted(bot_id, chat_id)
            and self._paces[bot_id].paused_until <= time.monotonic()
        )

    def problems(self) -> list[str]:
        paused = (bot_id for bot_id, pace in self._paces.items() if pace.paused_until > time.monotonic())
        return [f"account {bot_id} is paused: its sends keep failing" for bot_id in paused]

    async def send(self, reply: Reply, typing_since: float | None = None) -> Ending:
        """`typing_since` is on the monotonic clock, and is now unless given."""
        typing_since = typing_since or time.monotonic()
        context, reply_ids = reply.context, list[str]()
        for index, bubble in enumerate(reply.bubbles):
            on_time = await self._wait_turn(context.bot_id, bubble, typing_since)
            # After the wait, in which the bot may have been muted or these words banned.
            is_open = (
                on_time
                and self.is_open(context.bot_id, context.chat_id)
                and not self.deliveries.is_outdated(context)
            )
            if reason := self.objection(reply) if is_open else "held_back":
                return Ending("sent" if index else reason, reply_ids)
            if self.deliveries.is_retracted(context):
                return Ending("sent" if index else RECALLED, reply_ids)
            sent = await self.platform.send(context.bot_id, context.chat_id, [Text(bubble)])
            self._count(context.bot_id, sent.outcome)
            reply_ids += [] if sent.message_id is None else [sent.message_id]
            if sent.outcome is not Outcome.FAILED:
                await self.deliveries.record(context, sent.message_id, bubble)
            if sent.outcome is not Outcome.SENT:  # it may have arrived, so it is never sent again
                return Ending("sent" if index else "send_failed", reply_ids)
            typing_since = time.monotonic()
        return Ending("sent" if reply.bubbles else "repeat", reply_ids)

    async def _wait_turn(self, bot_id: str, bubble: str, typing_since: float) -> bool:
        """Take the time to type it, then the account's next free slot. False if that is too far off."""
        limits, pace = self.workspace.settings.sending, self._paces[bot_id]
        typing = min(len(bubble) / limits.characters_per_second, limits.max_typing_seconds)
        await asyncio.sleep(typing_since + typing - time.monotonic())
        wait = max(0, pace.next_free - time.monotonic())
        if wait > limits.max_wait_seconds:
            return False
        pace.next_free = time.monotonic() + wait + limits.gap_seconds
        await asyncio.sleep(wait)
        return True

    def _count(self, bot_id: str, outcome: Outcome) -> None:
        self.metrics.sends.labels(outcome.value).inc()
        limits, pace = self.workspace.settings.sending, self._paces[bot_id]
        pace.failures = 0 if outcome is Outcome.SENT else pace.failures + 1
        if pace.failures >= limits.max_failures and pace.paused_until <= time.monotonic():
            pace.paused_until = time.monotonic() + limits.pause_seconds
            log.error(
                "Account %s failed %d sends in a row and may be under risk control. It pauses for %g s.",
                bot_id,
                pace.failures,
                limits.pause_seconds,
            )
