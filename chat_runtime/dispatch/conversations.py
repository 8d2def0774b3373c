"""Each chat's own queue and task, so that a slow or failing chat holds up no other."""

import asyncio
import logging
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any

from chat_runtime.dispatch.commands import Commands, addressee, quiet_hours_asked, vetoes_a_reply
from chat_runtime.ingest.auto_replies import AutoReplies, Wording
from chat_runtime.ingest.incoming import IncomingMessage
from chat_runtime.ingest.timekeeping import Timekeeper
from chat_runtime.ingest.waking import Exchanges, woken_bot
from chat_runtime.proactive.deciding import Decider
from chat_runtime.proactive.following import Follower
from chat_runtime.turn.composing import Composer
from chat_runtime.turn.history import read_history
from chat_runtime.turn.journal import RECALLED, Ending, Journal
from chat_runtime.turn.outgoing import Outgoing
from chat_runtime.turn.speech.repeats import joins_in
from insight_core.attention.topics import Topic
from insight_core.base.errors import LlmError, describe
from insight_core.base.messages.addressing import addressed_text
from insight_core.base.messages.model import Message, Speaker
from insight_core.base.messages.private import private_peer
from insight_core.base.settings.bot import Mode, TurnSettings
from insight_core.db.chats import Chat
from insight_core.db.decisions import Kind
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)

_CALLS_KEPT = 10
_MAX_QUEUED = 8  # groups
_YIELD_SECONDS = 0.1


@dataclass(frozen=True, slots=True)
class _Call:
    bot_id: str
    incoming: IncomingMessage


@dataclass
class _ChatState:
    calls: deque[_Call] = field(default_factory=lambda: deque(maxlen=_CALLS_KEPT))
    last_call: float = 0
    answered: deque[Message] = field(default_factory=lambda: deque(maxlen=_CALLS_KEPT))
    candidate: IncomingMessage | None = None  # the latest message that might lead to a proactive reply
    queued: bool = False  # to have its messages linked
    busy: bool = False
    exchanges: Exchanges = field(default_factory=Exchanges)

    async def burst_ends(self, limits: TurnSettings) -> None:
        latest = time.monotonic() + limits.max_burst_seconds
        while (wait := min(self.last_call + limits.burst_seconds, latest) - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(wait)


@dataclass
class Conversations:
    workspace: Workspace
    composer: Composer
    outgoing: Outgoing
    commands: Commands
    follower: Follower
    decider: Decider
    journal: Journal
    all_recorded: Callable[[], Awaitable[None]]
    timekeeper: Timekeeper
    auto_replies: AutoReplies
    _states: defaultdict[str, _ChatState] = field(default_factory=lambda: defaultdict(_ChatState))
    _tasks: set[asyncio.Task[None]] = field(default_factory=set)
    _link_queue: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def is_idle(self) -> bool:
        return not self._tasks

    def dispatch(self, incoming: IncomingMessage) -> None:
        chat, speaker = incoming.chat, incoming.message.speaker
        is_candidate = self._is_active(chat) and self.follower.note(incoming)
        settings = self.workspace.settings
        if vetoes_a_reply(incoming, settings.owner):
            self._spawn(self.commands.veto(incoming))
        elif not (incoming.answerable and settings.mode_of(chat.group_id).speaks) or self._is_late(incoming):
            return
        elif speaker is Speaker.OTHER_BOT:
            self._spawn(self.commands.answer_game(incoming))
        elif speaker is Speaker.HUMAN:
            self._on_member_message(incoming, self._states[chat.group_id], is_candidate)

    async def close(self) -> None:
        for state in self._states.values():
            state.calls.clear()
            state.candidate = None
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _on_member_message(self, incoming: IncomingMessage, state: _ChatState, is_candidate: bool) -> None:
        chat_id, user_id = incoming.chat.group_id, incoming.message.user_id
        settings, requests = self.workspace.settings, self.commands.contexts.requests
        names = settings.for_group(chat_id).persona.names
        # People send one thought as several bubbles, and only the first has the @.
        waiting = (call.bot_id for call in state.calls if call.incoming.message.user_id == user_id)
        bot_id = woken_bot(incoming, self.outgoing.platform.connected, names) or next(waiting, None)
        text = addressed_text(incoming.message.text, names)
        commanded = addressee(incoming, self.outgoing.platform.connected, names)
        if commanded and requests.hear(chat_id, user_id, text):
            if may_answer := self._may_continue(state, incoming):
                self._count_exchange(incoming.chat, [incoming.message])
            self._spawn(self.commands.grant(incoming, commanded, text, may_answer=may_answer))
        elif commanded and (hours := quiet_hours_asked(incoming, text, settings)) is not None:
            self._spawn(self.commands.keep_quiet(incoming, commanded, hours))
        elif bot_id:
            state.calls.append(_Call(bot_id, incoming))
            state.last_call = time.monotonic()
        elif is_candidate:
            state.candidate = incoming
        self._next_turn(incoming.chat, state)

    def _next_turn(self, chat: Chat, state: _ChatState) -> None:
        """One generation at a time, and whoever asked comes first."""
        if state.busy:
            return
        if state.calls:
            state.busy = True
            self._spawn(self._woken_turn(chat, state))
        elif state.candidate and not state.queued:
            state.queued = True
            self._spawn(self._proactive_turn(chat, state))

    def _end_turn(self, chat: Chat, state: _ChatState) -> None:
        state.busy = False
        self._next_turn(chat, state)

    async def _woken_turn(self, chat: Chat, state: _ChatState) -> None:
        try:
            await self._answer(chat, state)
        finally:
            self._end_turn(chat, state)

    async def _proactive_turn(self, chat: Chat, state: _ChatState) -> None:
        """Groups queue to be linked. One that is still waiting stays free to answer a call."""
        with ExitStack() as turn:
            async with self._link_queue:
                with suppress(TimeoutError):  # in a flood, recording comes first
                    await asyncio.wait_for(self.all_recorded(), _YIELD_SECONDS)
                state.queued = False
                if state.busy or not (incoming := state.candidate):
                    return
                state.busy, state.candidate = True, None
                turn.callback(self._end_turn, chat, state)
                await self.follower.catch_up(chat)
            await self._consider(chat, state, incoming)

    async def _answer(self, chat: Chat, state: _ChatState) -> None:
        started = time.monotonic()
        await state.burst_ends(self.workspace.settings.for_group(chat.group_id).turn)
        bot_id = state.calls[0].bot_id
        calls = [call.incoming for call in state.calls if call.bot_id == bot_id]
        state.calls = deque((call for call in state.calls if call.bot_id != bot_id), _CALLS_KEPT)
        state.candidate, context = None, None
        fresh = [call for call in calls if not self._is_late(call) and self._may_continue(state, call)]
        topic = await self._topic_of(chat, calls[-1])
        topic_seqs = [line.seq for line in topic.lines] if topic else []
        messages, recent = await asyncio.to_thread(read_history, self.workspace, chat, fresh, topic_seqs)
        if obstacle := self.outgoing.obstacle(bot_id, chat.group_id):
            ending = Ending(obstacle)
        elif not messages:
            ending = Ending("dropped")
        elif all(joins_in(message, state.answered) for message in messages):
            ending = Ending("answered_together")
        else:
            try:
                reply = await self.composer.answer(bot_id, chat.group_id, messages, recent)
            except LlmError as error:
                log.warning("No reply in %s: %s", _place(chat), error)
                ending = Ending.of_failure(error)
            else:
                self._count_exchange(chat, messages)
                ending, context = (await self.outgoing.send(reply, started)).of(reply), reply.context
        if ending.outcome == "sent":
            state.answered += messages
        if ending.outcome == RECALLED:  # whoever's call still stands is answered afresh
            standing, _ = await asyncio.to_thread(read_history, self.workspace, chat, fresh)
            again = [call for call in fresh if any(each.seq == call.message.seq for each in standing)]
            state.calls = deque([*(_Call(bot_id, call) for call in again), *state.calls], _CALLS_KEPT)
        seqs = [incoming.message.seq for incoming in calls]
        await self.journal.note(
            chat, bot_id, Kind.WOKEN, ending, context, seqs, topic=topic.id if topic else None
        )

    async def _consider(self, chat: Chat, state: _ChatState, incoming: IncomingMessage) -> None:
        is_open = self.outgoing.is_open(incoming.bot_id, chat.group_id)
        may_speak = is_open and self._may_continue(state, incoming) and self.workspace.settings.llm.configured
        if state.calls or self._is_late(incoming) or not may_speak:
            return
        if choice := self.follower.choose(chat):
            decision = await self.decider.decide(chat, incoming.bot_id, self.follower.watch(chat), choice)
            if decision.reply_ids:
                self._count_exchange(chat, [incoming.message])
            await self.journal.write(decision)

    async def _topic_of(self, chat: Chat, call: IncomingMessage) -> Topic | None:
        """Under load a caller gets the latest lines at once, and not the topic late."""
        if not self._is_active(chat) or sum(each.queued for each in self._states.values()) > _MAX_QUEUED:
            return None
        await self.follower.catch_up(chat)
        return self.follower.watch(chat).board.topic_of(call.message.seq)

    def _is_active(self, chat: Chat) -> bool:
        mode = self.workspace.settings.mode_of(chat.group_id)
        return mode is Mode.ACTIVE and not private_peer(chat.group_id)

    def _is_late(self, incoming: IncomingMessage) -> bool:
        return self.timekeeper.is_late(incoming.chat.group_id, incoming.message.time)

    def _may_continue(self, state: _ChatState, incoming: IncomingMessage) -> bool:
        chat_id, user_id, settings = incoming.chat.group_id, incoming.message.user_id, self.workspace.settings
        now, is_private = self.workspace.clock(), private_peer(chat_id) is not None
        if user_id == settings.owner and not is_private:  # QQ's own auto-reply answers only in private
            return True
        if self.auto_replies.is_automatic(chat_id, user_id, Wording.of(incoming.message.text), now):
            return False
        return is_private or state.exchanges.allows(user_id, now, settings.for_group(chat_id).turn)

    def _count_exchange(self, chat: Chat, answered: Sequence[Message]) -> None:
        now = self.workspace.clock()
        for user_id in {message.user_id for message in answered}:
            self._states[chat.group_id].exchanges.count(user_id, now)
        for user_id, text in dict.fromkeys((message.user_id, message.text) for message in answered):
            self.auto_replies.note_answered(chat.group_id, user_id, Wording.of(text), now)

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
