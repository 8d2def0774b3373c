"""Opening a conversation, in the chats that opted in."""

import asyncio
import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from chat_runtime.platforms.base import Platform
from chat_runtime.turn.composing import Composer
from chat_runtime.turn.context import ContextBuilder, TurnContext
from chat_runtime.turn.gate import Occasion
from chat_runtime.turn.journal import Ending, Journal
from chat_runtime.turn.outgoing import Outgoing
from chat_runtime.turn.prompting import chat_prompt, setting
from chat_runtime.turn.scene import Scene, read_scene
from chat_runtime.turn.transcript import Transcript, said_when
from insight_core.base.errors import InsightError, LlmError
from insight_core.base.messages.private import private_chat_id, private_peer
from insight_core.base.settings.bot import Mode
from insight_core.base.templates import template
from insight_core.db.ageing import last_active
from insight_core.db.chats import Chat, find_chat
from insight_core.db.decisions import Kind, quiet_until
from insight_core.db.history import read_by_seq
from insight_core.db.openings import Opening, latest_openings, save_opening
from insight_core.db.scope import Viewer
from insight_core.llm import Prompt
from insight_core.llm.client import RoleMessage
from insight_core.memory.layers import mark_asked
from insight_core.memory.openings import has_room, next_subject, was_answered
from insight_core.models.memories import Layer, Memory
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)

_ANSWER_WITHIN_MESSAGES = 2000


@dataclass(frozen=True, slots=True)
class _Plan:
    chat: Chat
    subject: Memory


@dataclass(frozen=True)
class Opener:
    workspace: Workspace
    platform: Platform
    contexts: ContextBuilder
    composer: Composer
    outgoing: Outgoing
    journal: Journal

    async def run(self) -> None:
        while True:
            await asyncio.sleep(self.workspace.settings.openings.check_seconds)
            await self.check()

    async def check(self) -> None:
        for bot_id, chat_id in list(self._opted_in()):
            try:
                if plan := await asyncio.to_thread(self._plan, bot_id, chat_id):
                    await self._open(bot_id, plan)
            except InsightError as error:
                log.warning("No opening: %s", error)

    def _opted_in(self) -> Iterator[tuple[str, str]]:
        settings = self.workspace.settings
        groups = [group for group in settings.openings.groups if settings.mode_of(group) is Mode.ACTIVE]
        for bot_id in sorted(self.platform.connected):
            chats = [*groups, *(private_chat_id(bot_id, person) for person in settings.openings.people)]
            yield from ((bot_id, chat_id) for chat_id in chats if self.outgoing.is_open(bot_id, chat_id))

    def _plan(self, bot_id: str, chat_id: str) -> _Plan | None:
        settings, now, peer = self.workspace.settings, self.workspace.clock(), private_peer(chat_id)
        with self.workspace.store.read() as connection:
            if (chat := find_chat(connection, chat_id)) is None:
                return None
            earlier = latest_openings(connection, chat.id)
            is_quiet = now < quiet_until(connection, chat.id)
            if is_quiet or not has_room(earlier, last_active(connection, chat, now), now, settings):
                return None
            after = next((each.after_seq for each in earlier if each.after_seq is not None), None)
            if after is not None:
                seqs = range(max(after, chat.last_seq - _ANSWER_WITHIN_MESSAGES) + 1, chat.last_seq + 1)
                since = read_by_seq(connection, chat, self.workspace.speakers(connection, chat_id), seqs)
                names = settings.for_group(chat_id).persona.names
                if not was_answered(since, bot_id, names, private=bool(peer)):
                    return None
            viewer = Viewer.in_chat(bot_id, chat_id, peer or "")
            subject = next_subject(connection, viewer, earlier, now, settings)
            if subject is None or self.workspace.safety(chat_id).hazard(subject.text):
                return None
        return _Plan(chat, subject)

    async def _open(self, bot_id: str, plan: _Plan) -> None:
        chat, subject = plan.chat, plan.subject
        # An attempt counts against the quota first, so that a failing model is not asked every minute.
        opening = Opening(chat.id, self.workspace.clock(), subject.id, None)
        await asyncio.to_thread(self._save, opening)
        context = replace(
            self.contexts.for_opening(bot_id, chat.group_id, subject.subject), memory_ids=(subject.id,)
        )
        about = [*filter(None, [subject.subject])]
        scene = await read_scene(self.workspace, self.contexts.roster, bot_id, chat.group_id, (), about)
        try:
            reply = await self.composer.suspects.ask(
                context,
                scene,
                partial(self._prompt, subject),
                lambda kept, prompt: self.composer.generate(Occasion(kept, prompt)),
            )
        except LlmError as error:
            await self.journal.note(chat, bot_id, Kind.OPENING, Ending.of_failure(error), context)
            raise
        ending = (await self.outgoing.send(reply)).of(reply)
        if ending.may_have_spoken:
            await asyncio.to_thread(self._save, opening._replace(after_seq=chat.last_seq), subject)
        await self.journal.note(chat, bot_id, Kind.OPENING, ending, context)

    def _prompt(self, subject: Memory, context: TurnContext, scene: Scene) -> Prompt:
        settings = self.workspace.settings.for_group(scene.chat_id)
        transcript = Transcript(scene, (), settings.persona.names)
        is_named = not scene.is_private and scene.names.get(subject.subject)
        request = template(__package__, "opening.j2").render(
            subject=subject,
            who=transcript.speaker(subject.subject) if is_named else None,
            is_peer=subject.subject == private_peer(scene.chat_id),
            when=said_when(subject.time, scene.now),
            setting=setting(scene, transcript),
            private=scene.is_private,
            max_length=context.reply_max_length,
        )
        return chat_prompt(context, settings, [RoleMessage("user", request)])

    def _save(self, opening: Opening, raised: Memory | None = None) -> None:
        with self.workspace.store.write() as connection:
            save_opening(connection, opening)
            if raised and raised.layer is Layer.GAP:
                mark_asked(connection, raised.id, opening.time)
