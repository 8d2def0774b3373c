"""The OneBot `Platform`, over every connected QQ account: events in, sends and recalls out."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from zoneinfo import ZoneInfo

from chat_runtime.platforms.base import Cause, EventHandler, Outcome, Sent
from chat_runtime.platforms.onebot.account import Account
from chat_runtime.platforms.onebot.calls import recall_call, send_call, sent_from, succeeded
from chat_runtime.platforms.onebot.error_log import ErrorLog
from chat_runtime.platforms.onebot.frames import decode, is_response
from chat_runtime.platforms.onebot.link import Link, Role
from chat_runtime.platforms.rests import Rests
from insight_core.base.clock import Clock
from insight_core.base.errors import InputError
from insight_core.base.messages.event_fields import folder_id
from insight_core.base.messages.events import (
    Event,
    Heartbeat,
    LoginEvent,
    MessageEvent,
    MuteEvent,
    RecallEvent,
    parse_event,
)
from insight_core.base.messages.parts import Sendable

# Reading buffered frames never suspends, so a reader gives way after this many seconds.
_TIME_SLICE = 0.0002

logger = logging.getLogger(__name__)


class Accounts:
    """`on_event` is awaited in the loop that reads the socket, so a full recorder slows the reader.

    It must not itself await `send` or `recall`: their responses come through that same loop.
    """

    def __init__(
        self,
        on_event: EventHandler,
        rests: Rests,
        *,
        zone: ZoneInfo,
        call_timeout: float,
        clock: Clock = time.time,
        on_heartbeat: Callable[[Heartbeat], None] = lambda _: None,
    ) -> None:
        self.bad_events = 0
        self.call_timeout = call_timeout
        self.errors = ErrorLog(clock)
        self._on_event = on_event
        self._rests = rests
        self._on_heartbeat = on_heartbeat
        self._zone = zone
        self._clock = clock
        self._accounts: defaultdict[str, Account] = defaultdict(Account)

    @property
    def connected(self) -> frozenset[str]:
        return frozenset(filter(self.is_connected, self._accounts))

    def is_connected(self, bot_id: str) -> bool:
        """Whether the account can send."""
        return self._caller(bot_id) is not None

    def is_online(self, bot_id: str) -> bool:
        return self.is_connected(bot_id) and self._accounts[bot_id].logged_out_at is None

    def health(self) -> dict[str, str | None]:
        return {bot_id: self._accounts[bot_id].problem(self._clock()) for bot_id in sorted(self._accounts)}

    async def send(self, bot_id: str, chat_id: str, parts: Sequence[Sendable]) -> Sent:
        if (link := self._caller(bot_id)) is None:
            return Sent(Outcome.FAILED, cause=Cause.OFFLINE)
        account = self._accounts[bot_id]
        session = account.sessions.get(chat_id)
        sent = sent_from(await link.call(send_call(chat_id, parts, session), self.call_timeout), parts)
        if sent.cause is Cause.OFFLINE:
            account.logged_out_at = account.logged_out_at or 0
        elif sent == Sent(Outcome.FAILED) and account.is_reported_offline:
            return Sent(Outcome.FAILED, cause=Cause.OFFLINE)
        elif session and sent.outcome is Outcome.FAILED and sent.cause in (None, Cause.NOT_FRIEND):
            return Sent(Outcome.FAILED, cause=Cause.TEMPORARY_SESSION)  # Lagrange reaches only friends
        return sent

    async def recall(self, bot_id: str, message_id: str) -> bool:
        if (link := self._caller(bot_id)) is None:
            return False
        return succeeded(await link.call(recall_call(message_id), self.call_timeout))

    async def serve(self, link: Link) -> None:
        """Read a connection until it ends."""
        if link.bot_id is not None:
            self.attach(link, link.bot_id)
        tasks = [asyncio.create_task(link.write_errors()), asyncio.create_task(link.close_when_replaced())]
        try:
            await self._read(link)
        finally:
            link.abandon_calls()
            for task in tasks:
                task.cancel()
            if link.bot_id is not None:
                self._accounts[link.bot_id].detach(link)
                logger.info("A connection of account %s ended", link.bot_id)

    def attach(self, link: Link, bot_id: str) -> None:
        link.bot_id = bot_id
        self._accounts[bot_id].attach(link)
        if Role.EVENT in link.role:
            self._rests.note_gap(bot_id)
        logger.info("Account %s connected", bot_id)

    def _caller(self, bot_id: str) -> Link | None:
        return self._accounts[bot_id].link_for(Role.API) if bot_id in self._accounts else None

    async def _read(self, link: Link) -> None:
        give_way_at = 0.0
        async for frame in link.socket.frames():
            try:
                event = self._event_in(frame, link)
            except InputError as error:
                self.bad_events += 1
                self.errors.write(f"Refused an event of account {link.bot_id or '(unknown)'}: {error}")
                link.report(str(error))
            else:
                await self._dispatch(event)
            if time.perf_counter() >= give_way_at:
                await asyncio.sleep(0)
                give_way_at = time.perf_counter() + _TIME_SLICE

    def _event_in(self, frame: str | bytes, link: Link) -> Event | None:
        fields = decode(frame)
        if is_response(fields):
            link.resolve(fields)
            return None
        event = parse_event(fields, self._zone)
        bot_id = event.bot_id if event else folder_id(fields, "self_id")
        if link.bot_id is None:
            self.attach(link, bot_id)
        elif bot_id != link.bot_id:
            raise InputError("self_id is not the account that this connection belongs to")
        link.errors_in_a_row = 0
        return event

    def _note_message(self, event: MessageEvent) -> None:
        account, message = self._accounts[event.bot_id], event.raw_message
        account.note_message(message.time)
        if message.user_id == event.bot_id:  # perhaps of a send that timed out
            self._rests.note_delivery(event.bot_id, message.group_id)
        elif event.session:
            account.sessions[message.group_id] = event.session
        elif message.group_id in account.sessions:  # they have become friends
            del account.sessions[message.group_id]
            self._rests.end(event.bot_id, message.group_id)

    async def _dispatch(self, event: Event | None) -> None:
        match event:
            case MessageEvent():
                self._note_message(event)
                await self._on_event(event)
            case RecallEvent():
                await self._on_event(event)
            case MuteEvent():
                await self._rests.note_mute(event)
            case LoginEvent(online=True):
                self._accounts[event.bot_id].note_login()
            case LoginEvent():
                self._accounts[event.bot_id].logged_out_at = event.time
                logger.error("QQ has logged account %s out", event.bot_id)
            case Heartbeat():
                self._accounts[event.bot_id].note_heartbeat(event, self._clock())
                self._on_heartbeat(event)
