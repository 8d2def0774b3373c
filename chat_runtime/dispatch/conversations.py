"""Each chat's own queue and task, so that a slow or failing chat holds up no other."""

import asyncio
import logging
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any

from chat_runtime.dispatch.commands import Commands
from chat_runtime.ingest.incoming import IncomingMessage
from chat_runtime.ingest.waking import Exchanges, woken_bot
from chat_runtime.platforms.onebot import Accounts
from chat_runtime.proactive.deciding import Decider
from chat_runtime.proactive.following import Follower
from chat_runtime.turn.composing import Composer
from chat_runtime.turn.history import read_history
from chat_runtime.turn.journal import Ending, Journal, failure_outcome
from chat_runtime.turn.outgoing import Outgoing
from insight_core.attention.topics import Topic
from insight_core.base.errors import LlmError, describe
from insight_core.base.messages.addressing import addressed_text
from insight_core.base.messages.model import Speaker
from insight_core.base.messages.private import private_peer
from insight_core.base.settings.bot import Mode, TurnSettings
from insight_core.db.chats import Chat
from insight_core.db.decisions import Kind
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)

_CALLS_KEPT = 10
_LONGEST_LINE = 8  # groups
_YIELD_SECONDS = 0.1


@dataclass(frozen=True, slots=True)
class _Call:
    bot_id: str
    incoming: IncomingMessage


@dataclass
class _Room:
    calls: deque[_Call] = field(default_factory=lambda: deque(maxlen=_CALLS_KEPT))
    last_call: float = 0
    overheard: IncomingMessage | None = None  # the latest message that might draw the bot unasked
    in_line: bool = False  # to have its messages linked
    busy: bool = False
    exchanges: Exchanges = field(default_factory=Exchanges)

    async def burst_ends(self, limits: TurnSettings) -> None:
        latest = time.monotonic() + limits.max_burst_seconds
        while (wait := min(self.last_call + limits.burst_seconds, latest) - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(wait)


@dataclass
class Conversations:
    workspace: Workspace
    accounts: Accounts
    composer: Composer
    outgoing: Outgoing
    commands: Commands
    follower: Follower
    decider: Decider
    journal: Journal
    all_recorded: Callable[[], Awaitable[None]]
    _rooms: defaultdict[str, _Room] = field(default_factory=lambda: defaultdict(_Room))
    _tasks: set[asyncio.Task[None]] = field(default_factory=set)
    _line: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def is_idle(self) -> bool:
        return not self._tasks

    def to_incoming(self, incoming: IncomingMessage) -> None:
        chat, speaker = incoming.chat, incoming.message.speaker
        may_draw = self._is_active(chat) and self.follower.note(incoming)
        if self.commands.is_veto(incoming):
            self._spawn(self.commands.veto(incoming))
        elif not (
            incoming.answerable and self.workspace.settings.mode_of(chat.group_id).speaks
        ) or self._is_late(incoming):
            return
        elif speaker is Speaker.OTHER_BOT:
            self._spawn(self.commands.play(incoming))
        elif speaker is Speaker.HUMAN:
            self._on_member_message(incoming, self._rooms[chat.group_id], may_draw)

    async def close(self) -> None:
        for room in self._rooms.values():
            room.calls.clear()
            room.overheard = None
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _on_member_message(self, incoming: IncomingMessage, room: _Room, may_draw: bool) -> None:
        chat_id, user_id = incoming.chat.group_id, incoming.message.user_id
        names, requests = (
            self.workspace.settings.for_group(chat_id).persona.names,
            self.commands.contexts.requests,
        )
        # People send one thought as several bubbles, and only the first has the @.
        waiting = (call.bot_id for call in room.calls if call.incoming.message.user_id == user_id)
        bot_id = woken_bot(incoming, self.accounts.connected, names) or next(waiting, None)
        text = addressed_text(incoming.message.text, names)
        if (requests.is_request if bot_id else requests.needs_no_address)(chat_id, user_id, text):
            if may_answer := self._may_go_on(room, incoming):
                room.exchanges.count(user_id, self.workspace.clock())
            self._spawn(self.commands.grant(incoming, bot_id or incoming.bot_id, text, may_answer=may_answer))
        elif bot_id and (hours := self.commands.quiet_hours_asked(incoming, text)) is not None:
            self._spawn(self.commands.keep_quiet(incoming, bot_id, hours))
        elif bot_id:
            room.calls.append(_Call(bot_id, incoming))
            room.last_call = time.monotonic()
        elif may_draw:
            room.overheard = incoming
        self._next_turn(incoming.chat, room)

    def _next_turn(self, chat: Chat, room: _Room) -> None:
        """One generation at a time, and whoever asked comes first."""
        if room.busy:
            return
        if room.calls:
            room.busy = True
            self._spawn(self._attend(chat, room))
        elif room.overheard and not room.in_line:
            room.in_line = True
            self._spawn(self._overhear(chat, room))

    def _end_turn(self, chat: Chat, room: _Room) -> None:
        room.busy = False
        self._next_turn(chat, room)

    async def _attend(self, chat: Chat, room: _Room) -> None:
        try:
            await self._answer(chat, room)
        finally:
            self._end_turn(chat, room)

    async def _overhear(self, chat: Chat, room: _Room) -> None:
        """Groups stand in line to be linked. One that is still waiting stays free to answer a call."""
        with ExitStack() as turn:
            async with self._line:
                with suppress(TimeoutError):  # in a flood, recording comes first
                    await asyncio.wait_for(self.all_recorded(), _YIELD_SECONDS)
                room.in_line = False
                if room.busy or not (incoming := room.overheard):
                    return
                room.busy, room.overheard = True, None
                turn.callback(self._end_turn, chat, room)
                await self.follower.catch_up(chat)
            await self._consider(chat, room, incoming)

    async def _answer(self, chat: Chat, room: _Room) -> None:
        started = time.monotonic()
        await room.burst_ends(self.workspace.settings.for_group(chat.group_id).turn)
        bot_id = room.calls[0].bot_id
        calls = [call.incoming for call in room.calls if call.bot_id == bot_id]
        room.calls = deque((call for call in room.calls if call.bot_id != bot_id), _CALLS_KEPT)
        room.overheard, context = None, None
        fresh = [
            incoming for incoming in calls if not self._is_late(incoming) and self._may_go_on(room, incoming)
        ]
        topic = await self._topic_of(chat, calls[-1])
        topic_seqs = [line.seq for line in topic.lines] if topic else []
        messages, recent = await asyncio.to_thread(read_history, self.workspace, chat, fresh, topic_seqs)
        if not self.outgoing.is_open(bot_id, chat.group_id):
            ending = Ending("held_back")
        elif not messages:
            ending = Ending("dropped")
        else:
            for user_id in {message.user_id for message in messages}:
                room.exchanges.count(user_id, self.workspace.clock())
            try:
                reply = await self.composer.answer(bot_id, chat.group_id, messages, recent)
            except LlmError as error:
                log.warning("No reply in %s: %s", _place(chat), error)
                ending = Ending(failure_outcome(error))
            else:
                ending, context = await self.outgoing.send(reply, started), reply.context
        seqs = [incoming.message.seq for incoming in calls]
        await self.journal.note(
            chat, bot_id, Kind.WOKEN, ending, context, seqs, topic=topic.id if topic else None
        )

    async def _consider(self, chat: Chat, room: _Room, incoming: IncomingMessage) -> None:
        may_speak = self.outgoing.is_open(incoming.bot_id, chat.group_id) and self._may_go_on(room, incoming)
        if (
            room.calls
            or self._is_late(incoming)
            or not (may_speak and self.workspace.settings.llm.configured)
        ):
            return
        if choice := self.follower.choose(chat):
            decision = await self.decider.decide(chat, incoming.bot_id, self.follower.watch(chat), choice)
            if decision.reply_ids:
                room.exchanges.count(incoming.message.user_id, self.workspace.clock())
            await self.journal.write(decision)

    async def _topic_of(self, chat: Chat, call: IncomingMessage) -> Topic | None:
        """Under load a caller gets the latest lines at once, and not the topic late."""
        if not self._is_active(chat) or sum(room.in_line for room in self._rooms.values()) > _LONGEST_LINE:
            return None
        await self.follower.catch_up(chat)
        return self.follower.watch(chat).board.topic_of(call.message.seq)

    def _is_active(self, chat: Chat) -> bool:
        return self.workspace.settings.mode_of(chat.group_id) is Mode.ACTIVE and not private_peer(
            chat.group_id
        )

    def _is_late(self, incoming: IncomingMessage) -> bool:
        limit = self.workspace.settings.for_group(incoming.chat.group_id).turn.max_age_seconds
        return self.workspace.clock() - incoming.message.time > limit

    def _may_go_on(self, room: _Room, incoming: IncomingMessage) -> bool:
        chat_id, user_id, settings = incoming.chat.group_id, incoming.message.user_id, self.workspace.settings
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
            self.journal.metrics.turns.labels("error").inc()
            log.error("A turn failed: %s", describe(error))


def _place(chat: Chat) -> str:
    return "a private chat" if private_peer(chat.group_id) else f"group {chat.group_id}"
