"""Acting on "记住…" and "忘记我". They need no model, and their answers are fixed."""

import asyncio
from dataclasses import dataclass

from insight_core.admin.erasure import forget, is_forgotten, opt_in
from insight_core.base.templates import template
from insight_core.base.text import one_line
from insight_core.db.chats import find_chat
from insight_core.db.remarks import latest_remarks
from insight_core.db.scope import Viewer
from insight_core.memory.pins import pin, thing_to_remember
from insight_core.memory.requests import asks_to_be_forgotten, confirms, opts_back_in
from insight_core.models.memories import SourceMessage
from insight_core.workspace import Workspace

_SOURCE_WITHIN_SECONDS = 600


@dataclass(frozen=True, slots=True)
class Granted:
    answer: str
    leaves_no_record: bool = False  # even the answer would be a trace of the person


class MemoryRequests:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._unconfirmed: dict[tuple[str, str], float] = {}

    def needs_no_address(self, chat_id: str, user_id: str, text: str) -> bool:
        """These phrases can only be meant for the bot, so they work without an @."""
        confirmed = self._confirms(chat_id, user_id, text, addressed=False)
        return confirmed or asks_to_be_forgotten(text) or opts_back_in(text)

    def is_request(self, chat_id: str, user_id: str, text: str) -> bool:
        confirmed = self._confirms(chat_id, user_id, text, addressed=True)
        return (
            confirmed or self.needs_no_address(chat_id, user_id, text) or thing_to_remember(text) is not None
        )

    async def grant(self, bot_id: str, chat_id: str, user_id: str, text: str) -> Granted | None:
        """None if the text is no such request."""
        workspace = self._workspace
        if self._confirms(chat_id, user_id, text, addressed=True):
            del self._unconfirmed[chat_id, user_id]
            await asyncio.to_thread(forget, workspace, user_id)
            return Granted(_answer("FORGOTTEN", text), leaves_no_record=True)
        if asks_to_be_forgotten(text):
            now = workspace.clock()
            self._unconfirmed = {asker: until for asker, until in self._unconfirmed.items() if until > now}
            self._unconfirmed[chat_id, user_id] = now + workspace.settings.memory.confirm_seconds
            return Granted(_answer("CONFIRM", text))
        if opts_back_in(text):
            await asyncio.to_thread(opt_in, workspace, user_id)
            return Granted(_answer("WELCOME_BACK", text))
        if thing := thing_to_remember(text):
            return Granted(_answer(await asyncio.to_thread(self._pin, bot_id, chat_id, user_id, thing), text))
        return None

    def _confirms(self, chat_id: str, user_id: str, text: str, *, addressed: bool) -> bool:
        is_asked = self._unconfirmed.get((chat_id, user_id), 0) > self._workspace.clock()
        return is_asked and confirms(text, addressed=addressed)

    def _pin(self, bot_id: str, chat_id: str, user_id: str, thing: str) -> str:
        workspace, now = self._workspace, self._workspace.clock()
        with workspace.store.write() as connection:
            if is_forgotten(connection, user_id):
                return "NOT_RECORDING"
            chat = find_chat(connection, chat_id)
            lately = latest_remarks(connection, chat, user_id, now - _SOURCE_WITHIN_SECONDS) if chat else []
            sources = [
                SourceMessage(chat.id, each.seq, user_id)
                for each in lately
                if chat and thing in one_line(each.text)
            ]
            viewer = Viewer.in_chat(bot_id, chat_id, user_id)
            return pin(
                connection, viewer, thing, now, workspace.settings, workspace.safety(chat_id), sources[:1]
            ).name


def _answer(name: str, request: str) -> str:
    return template(__package__, "answers.j2").render(answer=name, english=request.isascii()).strip()
