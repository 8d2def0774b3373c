"""Each chat's own queue and task, so that a slow or failing chat holds up no other."""

import asyncio
import logging
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any

from chat_runtime.heard import Heard
from chat_runtime.onebot import Accounts
from chat_runtime.turn.composing import Composer
from chat_runtime.turn.errands import Errands
from chat_runtime.turn.journal import Ending, Journal, failure_outcome
from chat_runtime.turn.outgoing import Outgoing
from chat_runtime.turn.surroundings import read_surroundings
from chat_runtime.turn.waking import Exchanges, woken_bot
from chat_runtime.unasked.deciding import Decider
from chat_runtime.unasked.following import Follower
from insight_core.attention.topics import Topic
from insight_core.errors import LlmError, describe
from insight_core.messages.addressing import addressed_text
from insight_core.messages.model import Speaker
from insight_core.messages.private import private_peer
from insight_core.settings.bot import Mode, TurnSettings
from insight_core.store.chats import Chat
from insight_core.store.decisions import Kind
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)

_CALLS_KEPT = 10
_LONGEST_LINE = 8  # groups
_YIELD_SECONDS = 0.1


@dataclass(frozen=True, slots=True)
class _Call:
    bot_id: str
    heard: Heard


@dataclass
class _Room:
    calls: deque[_Call] = field(default_factory=lambda: deque(maxlen=_CALLS_KEPT))
    last_call: float = 0
    overheard: Heard | None = None  # the latest message that might draw the bot unasked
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
    errands: Errands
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

    def hear(self, heard: Heard) -> None:
        chat, speaker = heard.chat, heard.message.speaker
        may_draw = self._is_active(chat) and self.follower.note(heard)
        if self.errands.is_veto(heard):
            self._spawn(self.errands.veto(heard))
        elif not (
            heard.answerable and self.workspace.settings.mode_of(chat.group_id).speaks
        ) or self._is_late(heard):
            return
        elif speaker is Speaker.OTHER_BOT:
            self._spawn(self.errands.play(heard))
        elif speaker is Speaker.HUMAN:
            self._hear_person(heard, self._rooms[chat.group_id], may_draw)

    async def close(self) -> None:
        for room in self._rooms.values():
            room.calls.clear()
            room.overheard = None
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _hear_person(self, heard: Heard, room: _Room, may_draw: bool) -> None:
        chat_id, user_id = heard.chat.group_id, heard.message.user_id
        names, requests = (
            self.workspace.settings.for_group(chat_id).persona.names,
            self.errands.contexts.requests,
        )
        # People send one thought as several bubbles, and only the first has the @.
        waiting = (call.bot_id for call in room.calls if call.heard.message.user_id == user_id)
        bot_id = woken_bot(heard, self.accounts.connected, names) or next(waiting, None)
        text = addressed_text(heard.message.text, names)
        if (requests.is_request if bot_id else requests.needs_no_address)(chat_id, user_id, text):
            if may_answer := self._may_go_on(room, heard):
                room.exchanges.count(user_id, self.workspace.clock())
            self._spawn(self.errands.grant(heard, bot_id or heard.bot_id, text, may_answer=may_answer))
        elif bot_id and (hours := self.errands.quiet_hours_asked(heard, text)) is not None:
            self._spawn(self.errands.keep_quiet(heard, bot_id, hours))
        elif bot_id:
            room.calls.append(_Call(bot_id, heard))
            room.last_call = time.monotonic()
        elif may_draw:
            room.overheard = heard
        self._next_turn(heard.chat, room)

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
                if room.busy or not (heard := room.overheard):
                    return
                room.busy, room.overheard = True, None
                turn.callback(self._end_turn, chat, room)
                await self.follower.catch_up(chat)
            await self._consider(chat, room, heard)

    async def _answer(self, chat: Chat, room: _Room) -> None:
        started = time.monotonic()
        await room.burst_ends(self.workspace.settings.for_group(chat.group_id).turn)
        bot_id = room.calls[0].bot_id
        calls = [call.heard for call in room.calls if call.bot_id == bot_id]
        room.calls = deque((call for call in room.calls if call.bot_id != bot_id), _CALLS_KEPT)
        room.overheard, context = None, None
        fresh = [heard for heard in calls if not self._is_late(heard) and self._may_go_on(room, heard)]
        topic = await self._topic_of(chat, calls[-1])
        topic_seqs = [line.seq for line in topic.lines] if topic else []
        messages, recent = await asyncio.to_thread(read_surroundings, self.workspace, chat, fresh, topic_seqs)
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
        seqs = [heard.message.seq for heard in calls]
        await self.journal.note(
            chat, bot_id, Kind.WOKEN, ending, context, seqs, topic=topic.id if topic else None
        )

    async def _consider(self, chat: Chat, room: _Room, heard: Heard) -> None:
        may_speak = self.outgoing.is_open(heard.bot_id, chat.group_id) and self._may_go_on(room, heard)
        if room.calls or self._is_late(heard) or not (may_speak and self.workspace.settings.llm.configured):
            return
        if choice := self.follower.choose(chat):
            decision = await self.decider.decide(chat, heard.bot_id, self.follower.watch(chat), choice)
            if decision.reply_ids:
                room.exchanges.count(heard.message.user_id, self.workspace.clock())
            await self.journal.write(decision)

    async def _topic_of(self, chat: Chat, call: Heard) -> Topic | None:
        """Under load a caller gets the latest lines at once, and not the topic late."""
        if not self._is_active(chat) or sum(room.in_line for room in self._rooms.values()) > _LONGEST_LINE:
            return None
        await self.follower.catch_up(chat)
        return self.follower.watch(chat).board.topic_of(call.message.seq)

    def _is_active(self, chat: Chat) -> bool:
        return self.workspace.settings.mode_of(chat.group_id) is Mode.ACTIVE and not private_peer(
            chat.group_id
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
            self.journal.metrics.turns.labels("error").inc()
            log.error("A turn failed: %s", describe(error))


def _place(chat: Chat) -> str:
    return "a private chat" if private_peer(chat.group_id) else f"group {chat.group_id}"
