"""Each chat's own queue and task, so that a slow or failing chat holds up no other."""

import asyncio
import logging
import time
from collections import defaultdict, deque
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any

from chat_runtime.context import ContextBuilder
from chat_runtime.heard import Heard
from chat_runtime.metrics import Metrics
from chat_runtime.onebot import Accounts
from chat_runtime.retractions import apply_veto
from chat_runtime.turn.composing import Composer, direct
from chat_runtime.turn.outgoing import Outgoing
from chat_runtime.turn.waking import Exchanges, is_veto, woken_bot
from insight_core.clock import HOUR
from insight_core.errors import BudgetSpent, Filtered, LlmError, describe
from insight_core.messages.addressing import addressed_text
from insight_core.messages.model import Message, Speaker
from insight_core.messages.private import private_peer
from insight_core.protocols.aim import aimed_at_us
from insight_core.settings.bot import TurnSettings
from insight_core.store.chats import Chat
from insight_core.store.history import read_by_seq, read_latest
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)

_CALLS_KEPT = 10


@dataclass(frozen=True, slots=True)
class _Call:
    bot_id: str
    heard: Heard


@dataclass
class _Room:
    calls: deque[_Call] = field(default_factory=lambda: deque(maxlen=_CALLS_KEPT))
    last_call: float = 0
    busy: bool = False
    filtered_through: int = 0  # the provider refused a prompt that held the messages up to this one
    exchanges: Exchanges = field(default_factory=Exchanges)

    async def burst_ends(self, limits: TurnSettings) -> None:
        latest = time.monotonic() + limits.max_burst_seconds
        while (wait := min(self.last_call + limits.burst_seconds, latest) - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(wait)


@dataclass
class Conversations:
    workspace: Workspace
    accounts: Accounts
    contexts: ContextBuilder
    composer: Composer
    outgoing: Outgoing
    metrics: Metrics
    _rooms: defaultdict[str, _Room] = field(default_factory=lambda: defaultdict(_Room))
    _tasks: set[asyncio.Task[None]] = field(default_factory=set)

    def hear(self, heard: Heard) -> None:
        chat_id, message = heard.chat.group_id, heard.message
        if self._is_veto(heard):
            self._spawn(self._veto(heard))
        elif not (heard.answerable and self.workspace.settings.mode_of(chat_id).speaks) or self._is_late(
            heard
        ):
            return
        elif message.speaker is Speaker.OTHER_BOT:
            self._spawn(self._play(heard))
        elif request := self._memory_request(heard):
            self._spawn(self._grant(heard, request))
        elif bot_id := self._addressee(heard):
            room = self._rooms[chat_id]
            room.calls.append(_Call(bot_id, heard))
            room.last_call = time.monotonic()
            self._next_turn(heard.chat, room)

    @property
    def is_idle(self) -> bool:
        return not self._tasks

    async def close(self) -> None:
        for room in self._rooms.values():
            room.calls.clear()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _addressee(self, heard: Heard) -> str | None:
        chat_id = heard.chat.group_id
        settings = self.workspace.settings.for_group(chat_id)
        if bot_id := woken_bot(heard, self.accounts.connected, settings.persona.names):
            return bot_id
        # People send one thought as several bubbles, and only the first has the @.
        room = self._rooms.get(chat_id)
        waiting = (
            call
            for call in (room.calls if room else ())
            if call.heard.message.user_id == heard.message.user_id
        )
        return next((call.bot_id for call in waiting), None)

    def _memory_request(self, heard: Heard) -> str | None:
        chat_id, message, requests = heard.chat.group_id, heard.message, self.contexts.requests
        text = addressed_text(message.text, self.workspace.settings.for_group(chat_id).persona.names)
        if message.speaker is not Speaker.HUMAN or not requests.is_request(chat_id, message.user_id, text):
            return None
        return (
            text
            if requests.needs_no_address(chat_id, message.user_id, text) or self._addressee(heard)
            else None
        )

    async def _grant(self, heard: Heard, request: str) -> None:
        chat_id, user_id, started = heard.chat.group_id, heard.message.user_id, time.monotonic()
        context = await self.contexts.grant(self._addressee(heard) or heard.bot_id, chat_id, user_id, request)
        if context and self._may_go_on(room := self._rooms[chat_id], heard):
            room.exchanges.count(user_id, self.workspace.clock())
            self.metrics.turns.labels(await self.outgoing.send(direct(context), started)).inc()

    def _next_turn(self, chat: Chat, room: _Room) -> None:
        if room.calls and not room.busy:
            room.busy = True
            self._spawn(self._attend(chat, room))

    async def _attend(self, chat: Chat, room: _Room) -> None:
        started = time.monotonic()
        await room.burst_ends(self.workspace.settings.for_group(chat.group_id).turn)
        bot_id = room.calls[0].bot_id
        taken = [call for call in room.calls if call.bot_id == bot_id]
        for call in taken:
            room.calls.remove(call)
        try:
            outcome = await self._answer(chat, room, bot_id, [call.heard for call in taken], started)
            self.metrics.turns.labels(outcome).inc()
        finally:
            room.busy = False
            self._next_turn(chat, room)

    async def _answer(self, chat: Chat, room: _Room, bot_id: str, calls: list[Heard], started: float) -> str:
        if not self.outgoing.is_open(bot_id, chat.group_id):
            return "held_back"
        fresh = [heard for heard in calls if not self._is_late(heard) and self._may_go_on(room, heard)]
        messages, recent = await asyncio.to_thread(self._read, chat, fresh)
        if not messages:
            return "dropped"
        for user_id in {message.user_id for message in messages}:
            room.exchanges.count(user_id, self.workspace.clock())
        recent = [each for each in recent if each.seq > room.filtered_through]
        try:
            reply = await self.composer.answer(bot_id, chat.group_id, messages, recent)
        except LlmError as error:
            if isinstance(error, Filtered):
                room.filtered_through = max(each.seq for each in (*recent, *messages))
            log.warning("No reply in %s: %s", _place(chat), error)
            return "no_budget" if isinstance(error, BudgetSpent) else "model_failed"
        return await self.outgoing.send(reply, started)

    def _read(self, chat: Chat, calls: list[Heard]) -> tuple[list[Message], list[Message]]:
        """The calls, and the chat around them, less whatever has been recalled since."""
        limits = self.workspace.settings.for_group(chat.group_id).turn
        since = self.workspace.clock() - limits.context_hours * HOUR
        called = {heard.message.seq for heard in calls}
        with self.workspace.store.read() as connection:
            speakers = self.workspace.speakers(connection, chat.group_id)
            recent = [
                each
                for each in read_latest(connection, chat, speakers, limits.context_messages)
                if each.time >= since
            ]
            further = (called | {heard.quoted.seq for heard in calls if heard.quoted}) - {
                each.seq for each in recent
            }
            older = read_by_seq(connection, chat, speakers, further)
        around = (
            sorted((each for each in older if each.speaker is not Speaker.NOBODY), key=lambda each: each.seq)
            + recent
        )
        return [message for message in around if message.seq in called], around

    async def _play(self, heard: Heard) -> None:
        """Answer a game bot's prompt with the command that the group's people use."""
        chat, message, started = heard.chat, heard.message, time.monotonic()
        settings = self.workspace.settings.for_group(chat.group_id)
        _, recent = await asyncio.to_thread(self._read, chat, [heard])
        last_own = next((each for each in reversed(recent) if each.speaker is Speaker.OWN_BOT), None)
        for bot_id in sorted(self.accounts.connected):
            aimed = aimed_at_us(
                message, heard.quoted, bot_id, settings.persona.names, last_own, settings.protocols
            )
            if not (aimed and self.outgoing.is_open(bot_id, chat.group_id)):
                continue
            if context := self.contexts.command_for(bot_id, chat.group_id, message.user_id, message.text):
                self.metrics.turns.labels(await self.outgoing.send(direct(context), started)).inc()
                return

    async def _veto(self, heard: Heard) -> None:
        exposure = await asyncio.to_thread(apply_veto, self.workspace, heard)
        # Where the bot only listens, a message with no exposure is the account holder's own.
        if heard.quoted and (exposure or self.workspace.settings.mode_of(heard.chat.group_id).speaks):
            for message_id in exposure.message_ids if exposure else [heard.quoted.message_id]:
                await self.accounts.recall(heard.quoted.user_id, message_id)

    def _is_veto(self, heard: Heard) -> bool:
        entitled = heard.is_admin or heard.message.user_id == self.workspace.settings.owner
        quotes_us = heard.quoted is not None and heard.quoted.speaker is Speaker.OWN_BOT
        return (
            entitled and quotes_us and is_veto(heard.message.text) and not private_peer(heard.chat.group_id)
        )

    def _is_late(self, heard: Heard) -> bool:
        limit = self.workspace.settings.for_group(heard.chat.group_id).turn.max_age_seconds
        return self.workspace.clock() - heard.message.time > limit

    def _may_go_on(self, room: _Room, heard: Heard) -> bool:
        chat_id, user_id, settings = heard.chat.group_id, heard.message.user_id, self.workspace.settings
        unlimited = user_id == settings.owner or private_peer(chat_id) is not None
        return unlimited or room.exchanges.allows(
            user_id, self.workspace.clock(), settings.for_group(chat_id).turn
        )

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finish)

    def _finish(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.metrics.turns.labels("error").inc()
            log.error("A turn failed: %s", describe(error))


def _place(chat: Chat) -> str:
    return "a private chat" if private_peer(chat.group_id) else f"group {chat.group_id}"
