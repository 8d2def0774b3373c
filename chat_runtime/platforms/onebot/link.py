"""One open WebSocket to the QQ side, whichever end opened it."""

import asyncio
import itertools
import json
from collections.abc import AsyncIterator
from enum import Flag, auto
from typing import Protocol

from chat_runtime.platforms.onebot.calls import Call
from chat_runtime.platforms.onebot.frames import error_frame
from insight_core.base.messages.event_fields import Fields

# A peer that answered each error frame with another bad frame would otherwise never stop.
MAX_ERRORS_IN_A_ROW = 100


class Role(Flag):
    API = auto()
    EVENT = auto()
    UNIVERSAL = API | EVENT


class Socket(Protocol):
    def frames(self) -> AsyncIterator[str | bytes]:
        """Ends when the connection does."""

    async def send(self, frame: str) -> bool:
        """False if the connection has ended."""

    async def close(self) -> None: ...


class Link:
    def __init__(self, socket: Socket, role: Role, *, is_reverse: bool, bot_id: str | None = None) -> None:
        self.socket = socket
        self.role = role
        self.is_reverse = is_reverse
        self.bot_id = bot_id  # a forward connection learns it later
        self.last_retcode: object = None
        self.errors_in_a_row = 0
        self._echoes = itertools.count(1)
        self._waiting: dict[str, asyncio.Future[Fields | None]] = {}
        self._errors: asyncio.Queue[str] = asyncio.Queue(MAX_ERRORS_IN_A_ROW)
        self._replaced = asyncio.Event()

    async def call(self, call: Call, seconds: float) -> Fields | None:
        """The response, or None if the time ran out or the connection ended first."""
        echo = str(next(self._echoes))
        response = self._waiting[echo] = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(seconds):
                frame = json.dumps({"action": call.action, "params": call.params, "echo": echo})
                return await response if await self.socket.send(frame) else None
        except TimeoutError:
            return None
        finally:
            del self._waiting[echo]

    def resolve(self, response: Fields) -> None:
        """Hand a response to its caller. One that nobody waits for is late, or answers an error frame."""
        self.last_retcode = response.get("retcode")
        echo = response.get("echo")
        waiting = self._waiting.get(echo) if isinstance(echo, str) else None
        if waiting and not waiting.done():
            waiting.set_result(response)

    def abandon_calls(self) -> None:
        for waiting in self._waiting.values():
            if not waiting.done():
                waiting.set_result(None)

    def report(self, cause: str) -> None:
        """Queue an error frame. It never waits: an Event connection's peer may not read at all."""
        self.errors_in_a_row += 1
        if self.is_reverse and self.errors_in_a_row <= MAX_ERRORS_IN_A_ROW and not self._errors.full():
            self._errors.put_nowait(error_frame(cause))

    async def write_errors(self) -> None:
        while await self.socket.send(await self._errors.get()):
            pass

    def replace(self) -> None:
        self._replaced.set()

    async def close_when_replaced(self) -> None:
        """Runs beside the reader, so that a dead peer never holds up the connection that replaces it."""
        await self._replaced.wait()
        await self.socket.close()
