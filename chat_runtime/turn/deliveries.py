"""Recording a reply that went out: as a message of its chat, and as an exposure of the experiment."""

import asyncio

from chat_runtime.ingest.recorder import Recorder
from chat_runtime.turn.context import ContextBuilder, TurnContext
from insight_core.admin.erasure import erasure_count
from insight_core.base.messages.events import MessageEvent
from insight_core.base.messages.model import RawMessage
from insight_core.base.messages.parts import Text
from insight_core.base.messages.private import private_peer
from insight_core.base.settings.bot import Mode
from insight_core.db.chats import Chat, find_chat
from insight_core.db.exposures import record_exposure
from insight_core.db.memories import all_exist
from insight_core.db.opt_outs import has_opted_out
from insight_core.db.retractions import any_blank
from insight_core.memory.layers import mark_asked
from insight_core.models.exposures import Exposure
from insight_core.workspace import Workspace


class Deliveries:
    def __init__(self, workspace: Workspace, recorder: Recorder, contexts: ContextBuilder) -> None:
        self._workspace = workspace
        self._recorder = recorder
        self._contexts = contexts

    async def record(self, context: TurnContext, message_id: str | None, text: str) -> Chat | None:
        """With no id, the send's outcome is unknown, and the message is stored only if its echo comes."""
        now, settings = self._workspace.clock(), self._workspace.settings
        if message_id is not None:
            self._contexts.requests.warnings.note_delivery(context.chat_id, context.user_id, text)
        is_off = settings.mode_of(context.chat_id) is Mode.OFF
        if is_off or context.leaves_no_record or self.is_outdated(context):
            return None
        self._contexts.note_said(context.chat_id, text, context.user_id)
        if message_id is not None:
            name = settings.for_group(context.chat_id).persona.name
            stamp = int(self._workspace.chat_time())
            own = RawMessage(context.bot_id, context.chat_id, message_id, stamp, context.bot_id, name, text)
            if self.is_retracted(context):  # too late to hold it back; its blank row will meet its echo
                own.text, own.is_speech = "", False
            await self._recorder.store([MessageEvent(own, [Text(own.text)])])
        return await asyncio.to_thread(self._expose, context, message_id, now)

    def is_outdated(self, context: TurnContext) -> bool:
        """Whether the reply might repeat the words of someone who has been forgotten."""
        if context.leaves_no_record:
            return False
        with self._workspace.store.read() as connection:
            return erasure_count(connection) != context.erasures or has_opted_out(connection, context.user_id)

    def is_retracted(self, context: TurnContext) -> bool:
        """Whether a message or a memory that its prompt showed has been taken back since."""
        if not (context.message_seqs or context.memory_ids):
            return False
        with self._workspace.store.read() as connection:
            chat = find_chat(connection, context.chat_id)
            is_blank = chat is not None and any_blank(connection, chat, context.message_seqs)
            return is_blank or not all_exist(connection, context.memory_ids)

    def _expose(self, context: TurnContext, message_id: str | None, now: float) -> Chat | None:
        with self._workspace.store.write() as connection:
            if context.gap_id:
                mark_asked(connection, context.gap_id, now)
            if (chat := find_chat(connection, context.chat_id)) and not private_peer(context.chat_id):
                exposure = Exposure(
                    turn_id=context.turn_id,
                    chat_id=chat.id,
                    bot_id=context.bot_id,
                    user_id=context.user_id,
                    day=context.day,
                    control=context.control,
                    injection_types=context.injection_types,
                    source_ids=context.source_ids,
                    delivery_source=context.delivery_source,
                    message_ids=() if message_id is None else (message_id,),
                    delivered_at=now,
                )
                record_exposure(connection, exposure)
        return chat
