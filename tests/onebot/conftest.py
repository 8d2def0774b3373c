import asyncio
import socket
import threading
from contextlib import ExitStack
from zoneinfo import ZoneInfo

import pytest
import uvicorn
from fastapi import FastAPI

from chat_runtime.platforms.onebot import UVICORN_OPTIONS, Accounts, reverse_router
from chat_runtime.platforms.rests import Rests
from insight_core.base.settings import Settings
from tests.support.scripted_onebot import PATIENCE, ScriptedOneBot, wait_until


class Transport:
    """The accounts behind a real uvicorn, on a loop in another thread."""

    token = "s3cret-token"

    def __init__(self, home, clock):
        self.clock = clock
        self.events = []
        self.room = asyncio.Event()
        self.room.set()
        settings = Settings()
        self.rests = Rests(home, lambda: settings, clock)
        self.accounts = Accounts(
            self._record, self.rests, zone=ZoneInfo("Asia/Shanghai"), call_timeout=PATIENCE, clock=clock
        )
        self.app = FastAPI()
        self.app.include_router(reverse_router(self.accounts, self.token))
        listener = socket.create_server(("127.0.0.1", 0))
        self.port = listener.getsockname()[1]
        self._server = uvicorn.Server(uvicorn.Config(self.app, log_config=None, **UVICORN_OPTIONS))
        self._peers = ExitStack()
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(listener),), daemon=True)
        self._thread.start()
        wait_until(lambda: self._server.started)

    async def _serve(self, listener):
        self.loop = asyncio.get_running_loop()
        await self._server.serve([listener])

    async def _record(self, event):
        self.events.append(event)
        await self.room.wait()

    def start(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop)

    def run(self, coroutine):
        return self.start(coroutine).result(PATIENCE)

    def connect(self, **options):
        peer = ScriptedOneBot(self.port, **{"token": self.token, "now": self.clock, **options})
        self.run(asyncio.sleep(0))  # the loop has finished the step that accepted it
        return self._peers.enter_context(peer)

    def wait_for(self, count):
        wait_until(lambda: len(self.events) >= count)
        return self.events

    def raw_messages(self, count):
        return [event.raw_message for event in self.wait_for(count)]

    def catch_up(self, peer):
        """Returns once everything that the peer has sent is handled."""
        count = len(self.events)
        peer.say("marker")
        self.wait_for(count + 1)

    def problems(self):
        return self.accounts.health()

    def close(self):
        self._peers.close()
        self._server.should_exit = True
        self._thread.join(PATIENCE)
        assert not self._thread.is_alive()


@pytest.fixture
def transport(home, clock):
    running = Transport(home, clock)
    yield running
    running.close()


@pytest.fixture
def qq(transport):
    return transport.connect()
