"""Sending a reply's bubbles at a person's pace, for as long as nothing speaks against it."""

import asyncio
import time
from dataclasses import dataclass, field

from chat_runtime.group_files import GroupFileCache
from chat_runtime.metrics import Metrics
from chat_runtime.platforms.base import Cause, Outcome, Platform, Sent
from chat_runtime.platforms.rests import Rests
from chat_runtime.turn.deliveries import Deliveries
from chat_runtime.turn.gate import objection
from chat_runtime.turn.journal import RECALLED, UNCONFIRMED, Ending
from chat_runtime.turn.replies import Reply
from insight_core.base.messages.parts import Text
from insight_core.workspace import Workspace

_HELD_BACK = "held_back"


@dataclass(frozen=True)
class Outgoing:
    workspace: Workspace
    platform: Platform
    rests: Rests
    file_cache: GroupFileCache
    deliveries: Deliveries
    metrics: Metrics
    _next_free: dict[str, float] = field(default_factory=dict)  # by account, on the monotonic clock

    def objection(self, reply: Reply) -> str | None:
        chat_id = reply.context.chat_id
        return objection(reply, self.workspace.safety(chat_id), self.file_cache.group(chat_id))

    def obstacle(self, bot_id: str, chat_id: str) -> str | None:
        """Why nothing can be sent to this chat now, as the outcome of a turn."""
        if not self.workspace.settings.mode_of(chat_id).speaks:
            return _HELD_BACK
        cause = self.rests.cause(bot_id, chat_id) if self.platform.is_online(bot_id) else Cause.OFFLINE
        return cause.value if cause else None

    def is_open(self, bot_id: str, chat_id: str) -> bool:
        return self.obstacle(bot_id, chat_id) is None

    async def send(self, reply: Reply, typing_since: float | None = None) -> Ending:
        """`typing_since` is on the monotonic clock, and is now unless given."""
        typing_since = typing_since or time.monotonic()
        context, reply_ids = reply.context, list[str]()
        for index, bubble in enumerate(reply.bubbles):
            on_time = await self._wait_turn(context.bot_id, bubble, typing_since)
            # After the wait, in which the bot may have been muted or these words banned.
            is_stale = not on_time or self.deliveries.is_outdated(context)
            obstacle = _HELD_BACK if is_stale else self.obstacle(context.bot_id, context.chat_id)
            if reason := obstacle or self.objection(reply):
                return Ending("sent" if index else reason, reply_ids)
            if self.deliveries.is_retracted(context):
                return Ending("sent" if index else RECALLED, reply_ids)
            sent = await self.platform.send(context.bot_id, context.chat_id, [Text(bubble)])
            self.metrics.sends.labels(sent.outcome.value).inc()
            await self.rests.note_send(context.bot_id, context.chat_id, sent)
            reply_ids += [] if sent.message_id is None else [sent.message_id]
            if sent.outcome is not Outcome.FAILED:
                await self.deliveries.record(context, sent.message_id, bubble)
            if sent.outcome is not Outcome.SENT:  # it may have arrived, so it is never sent again
                return Ending("sent" if index else _outcome_of(sent), reply_ids)
            typing_since = time.monotonic()
        return Ending("sent" if reply.bubbles else "repeat", reply_ids)

    async def _wait_turn(self, bot_id: str, bubble: str, typing_since: float) -> bool:
        """Take the time to type it, then the account's next free slot. False if that is too far off."""
        limits = self.workspace.settings.sending
        typing = min(len(bubble) / limits.characters_per_second, limits.max_typing_seconds)
        await asyncio.sleep(typing_since + typing - time.monotonic())
        wait = max(0, self._next_free.get(bot_id, 0) - time.monotonic())
        if wait > limits.max_wait_seconds:
            return False
        self._next_free[bot_id] = time.monotonic() + wait + limits.gap_seconds
        await asyncio.sleep(wait)
        return True


def _outcome_of(unsent: Sent) -> str:
    if unsent.outcome is Outcome.UNKNOWN:
        return UNCONFIRMED
    return unsent.cause.value if unsent.cause else "send_failed"
