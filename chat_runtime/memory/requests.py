"""Acting on "记住…" and "忘记我". They need no model, and their answers are fixed."""

import asyncio
from dataclasses import dataclass

from chat_runtime.ingest.erasure_warnings import ErasureWarnings
from insight_core.admin.erasure import finish_erasures, opt_in, request_erasure
from insight_core.base.messages.private import private_peer
from insight_core.base.templates import template
from insight_core.base.text import one_line
from insight_core.db.chats import find_chat
from insight_core.db.opt_outs import has_opted_out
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
        self.warnings = ErasureWarnings(workspace)

    def hear(self, chat_id: str, user_id: str, text: str) -> bool:
        """Whether these words, said to the bot, are a request. Any but a confirmation ends a warning."""
        if self._confirms(chat_id, user_id, text):
            return True
        self.warnings.close(chat_id, user_id)
        return asks_to_be_forgotten(text) or opts_back_in(text) or thing_to_remember(text) is not None

    async def grant(self, bot_id: str, chat_id: str, user_id: str, text: str) -> Granted | None:
        """Act on words that were said to the bot. None if they are no such request."""
        workspace = self._workspace
        if not self.hear(chat_id, user_id, text):
            return None
        if self._confirms(chat_id, user_id, text):
            self.warnings.close(chat_id, user_id)
            await asyncio.to_thread(request_erasure, workspace, user_id)
            await asyncio.to_thread(finish_erasures, workspace)
            return Granted(_answer("FORGOTTEN", text), leaves_no_record=True)
        if asks_to_be_forgotten(text):
            warning = _answer("CONFIRM_IN_PRIVATE" if private_peer(chat_id) else "CONFIRM", text)
            self.warnings.issue(chat_id, user_id, warning)
            return Granted(warning)
        if opts_back_in(text):
            await asyncio.to_thread(opt_in, workspace, user_id)
            return Granted(_answer("WELCOME_BACK", text))
        if thing := thing_to_remember(text):
            return Granted(_answer(await asyncio.to_thread(self._pin, bot_id, chat_id, user_id, thing), text))
        return None

    def _confirms(self, chat_id: str, user_id: str, text: str) -> bool:
        return self.warnings.was_delivered(chat_id, user_id) and confirms(text, was_asked=True)

    def _pin(self, bot_id: str, chat_id: str, user_id: str, thing: str) -> str:
        workspace, now = self._workspace, self._workspace.clock()
        with workspace.store.write() as connection:
            if has_opted_out(connection, user_id):
                return "NOT_RECORDING"
            chat = find_chat(connection, chat_id)
            lately = latest_remarks(connection, chat_id, user_id, now - _SOURCE_WITHIN_SECONDS)
            sources = [
                SourceMessage(chat.id, each.seq, user_id)
                for each in lately
                if chat and thing in one_line(each.text)
            ]
            viewer = Viewer.in_chat(bot_id, chat_id, user_id)
            return pin(connection, viewer, thing, now, workspace.settings, sources[:1]).name


def _answer(name: str, request: str) -> str:
    return template(__package__, "answers.j2").render(answer=name, english=request.isascii()).strip()
