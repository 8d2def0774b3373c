"""The real chat runtime in a thread, with a scripted model and scripted QQ accounts around it."""

import asyncio
import socket
import threading
from contextlib import ExitStack
from itertools import count

import httpx
import tomlkit
import uvicorn
from prometheus_client.parser import text_string_to_metric_families

from chat_runtime.app import create_app
from chat_runtime.platforms.onebot import UVICORN_OPTIONS
from chat_runtime.runtime import Runtime
from insight_core.base.settings.editing import save_settings
from insight_core.base.settings.model import overlay
from insight_core.db.chats import find_chat
from insight_core.db.history import read_latest
from insight_core.workspace import Workspace
from tests.support.scripted_llm import completion
from tests.support.scripted_onebot import BOT, GROUP, USER, ScriptedOneBot, fresh_id, wait_until

TOKEN = "test-token"
_PROMPT = {
    "token": TOKEN,
    "mode": "reply",
    "turn": {"burst_seconds": 0},
    "sending": {"gap_seconds": 0, "max_typing_seconds": 0},
    "experiment": {"control_share": 0},
}


def numbered_replies():
    """A script whose replies are never repeats."""
    numbers = count(1)
    return lambda request: completion(f"收到{next(numbers)}")


class Live:
    def __init__(self, home, llm, /, clock=None, platform=None, **settings):
        self.home, self.llm, self._settings = home, llm, overlay(_PROMPT | {"llm": llm.settings}, settings)
        save_settings(home, tomlkit.dumps(self._settings))
        self._opened = ExitStack()
        self.workspace = self._opened.enter_context(Workspace.open(home))
        self.workspace.clock = clock or self.workspace.clock
        self.runtime = Runtime(self.workspace, platform)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port = self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        headers = {"Authorization": f"Bearer {TOKEN}"}
        self.http = self._opened.enter_context(
            httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)
        )
        config = uvicorn.Config(
            create_app(self.runtime, TOKEN), log_config=None, lifespan="off", **UVICORN_OPTIONS
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(),), daemon=True)
        self._accounts = {}

    async def _serve(self):
        self._loop = asyncio.get_running_loop()
        async with self.runtime.running():
            await self._server.serve([self._listener])

    def __enter__(self):
        self._thread.start()
        wait_until(lambda: self._server.started)
        return self

    def __exit__(self, *_exception):
        for account in self._accounts.values():
            account.close()
        self._server.should_exit = True
        self._thread.join(30)
        self._opened.close()

    def connect(self, bot_id=BOT):
        if earlier := self._accounts.get(bot_id):
            earlier.close()
            wait_until(lambda: not self.runtime.accounts.is_connected(bot_id))
        self._accounts[bot_id] = ScriptedOneBot(self.port, TOKEN, bot_id, now=self.workspace.clock)
        wait_until(lambda: self.runtime.accounts.is_connected(bot_id))
        return self._accounts[bot_id]

    def configure(self, **changes):
        """Edits the file, and waits for the runtime to take it up."""
        before, self._settings = self.workspace.settings, overlay(self._settings, changes)
        self.home.settings_file.write_text(tomlkit.dumps(self._settings), encoding="utf-8")
        wait_until(lambda: self.workspace.settings is not before and self.workspace.settings != before)

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(30)

    def post(self, route, body, status=200):
        response = self.http.post(f"/v1/{route}", json=body)
        assert response.status_code == status, response.text
        return response.json()

    def context(self, text, group=GROUP, user=USER, bot=BOT, route="context", **more):
        scope = {"scope": "group", "group_id": group} if group else {"scope": "private"}
        return self.post(route, {"bot_id": bot, "user_id": user, "text": text, **scope, **more})

    def texts(self, chat_id=GROUP):
        with self.workspace.store.read() as connection:
            chat, speakers = find_chat(connection, chat_id), self.workspace.speakers(connection, chat_id)
            return [each.text for each in read_latest(connection, chat, speakers, 10_000)] if chat else []

    def turns(self):
        """How many turns have ended, by outcome."""
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = (
            each for family in families for each in family.samples if each.name == "insight_turns_total"
        )
        return {each.labels["outcome"]: int(each.value) for each in samples}

    def settle(self):
        """Returns once all that the accounts have sent is stored and has had its effect."""
        for account in self._accounts.values():
            marker = f"settled {fresh_id()}"
            account.say(marker, group="settling", user="99999")
            wait_until(lambda marker=marker: marker in self.texts("settling"))
        self.post("events", [])  # its batch follows the reactions to the last one
        wait_until(lambda: self.runtime.is_idle)
