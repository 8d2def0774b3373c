"""The bot answers a group's held-out exchanges, with and without its style. Nothing is sent."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from chat_runtime.group_files import GroupFileCache
from chat_runtime.metrics import Metrics
from chat_runtime.proactive.replay import CountingGate
from chat_runtime.turn.composing import Composer
from chat_runtime.turn.context import ContextBuilder
from chat_runtime.turn.gate import objection
from insight_core.base.errors import Filtered, LlmError, UnusableAnswer
from insight_core.base.files import write_if_changed
from insight_core.base.materialized import Document
from insight_core.base.settings import Settings
from insight_core.base.settings.bot import Mode
from insight_core.base.settings.learning import CURRENT
from insight_core.base.settings.model import overlay
from insight_core.db.chats import Chat, lock_chats
from insight_core.llm import Gate
from insight_core.style.bans import REVIEW_FILE
from insight_core.style.documents import PROFILES_FILE, REPLY_SHAPE_FILE, Profiles
from insight_core.style.evaluation.documents import SideBySide
from insight_core.style.evaluation.exchanges import Exchange
from insight_core.style.evaluation.holdout import Holdout
from insight_core.style.voice.documents import VOICE_FILE
from insight_core.workspace import Workspace, scratch_workspace

# Every turn reaches the model, with whatever style the bot has been given.
_EVERY_TURN = {
    "mode": Mode.REPLY,
    "active_pipeline": CURRENT,
    "experiment": {"control_share": 0},
    "guidance": {"direct_share": 0},
}


class HeldOutBot:
    """The live bot's own parts, over a scratch home. It has no memories, which might hold the answers."""

    def __init__(self, scratch: Workspace, chat: Chat, gate: Gate, builder: type[ContextBuilder]) -> None:
        self._scratch, self._chat, self._now = scratch, chat, 0
        scratch.clock = lambda: self._now
        self._files = GroupFileCache(scratch)
        self._contexts = builder(scratch, self._files, scratch.recaller(gate), Metrics())
        self._composer = Composer(scratch, self._contexts, gate)

    async def answer(self, exchange: Exchange) -> str:
        """What it would have sent, a bubble a line. Raises LlmError if no turn could be answered now."""
        call, group_id = exchange.trigger, self._chat.group_id
        self._now = call.time
        try:
            reply = await self._composer.answer(
                self._chat.bot_id, group_id, [call], [*exchange.earlier, call]
            )
        except Filtered, UnusableAnswer:
            return ""  # as in a chat, and the table counts the replies that are left
        if objection(reply, self._scratch.safety(group_id), self._files.group(group_id)):
            return ""
        for bubble in reply.bubbles:
            self._contexts.note_said(group_id, bubble, call.user_id)
        return "\n".join(reply.bubbles)


@contextmanager
def held_out_bot(
    settings: Settings,
    chat: Chat,
    holdout: Holdout,
    gate: Gate,
    *,
    voice: bool,
    examples: bool,
    builder: type[ContextBuilder] = ContextBuilder,
) -> Iterator[HeldOutBot]:
    """With neither part of the style it keeps the reply shape, as on a control day."""
    files: Mapping[str, Document] = {
        REPLY_SHAPE_FILE: holdout.shape,
        REVIEW_FILE: holdout.review.model_copy(update={"pin": None}),
        PROFILES_FILE: Profiles(profiles=[holdout.profile]),
        VOICE_FILE: holdout.voice,
    }
    given = {PROFILES_FILE: examples, VOICE_FILE: voice}
    own = overlay(settings.groups.get(chat.group_id, {}), _EVERY_TURN)
    values = {name: getattr(settings, name) for name in Settings.model_fields}
    with scratch_workspace(Settings(**values | {"groups": {chat.group_id: own}})) as scratch:
        with scratch.store.write() as connection:
            lock_chats(connection, {chat.group_id: chat.bot_id})
        for name, document in files.items():
            if given.get(name, True):
                write_if_changed(scratch.folder(chat) / name, document.model_dump_json().encode())
        yield HeldOutBot(scratch, chat, gate, builder)


@dataclass(frozen=True)
class Answered:
    replies: list[SideBySide]
    stopped_by: LlmError | None


async def answer_both_ways(workspace: Workspace, chat: Chat, holdout: Holdout) -> Answered:
    """A turn at a time, so that a spent budget leaves whole rows. It takes none of the group's own share."""
    gate, settings, replies = CountingGate(workspace, payer=workspace), workspace.settings, list[SideBySide]()
    with (
        held_out_bot(settings, chat, holdout, gate, voice=False, examples=False) as plain,
        held_out_bot(settings, chat, holdout, gate, voice=True, examples=True) as styled,
    ):
        async with gate:
            for each in holdout.exchanges:
                try:
                    both = {"plain": await plain.answer(each), "styled": await styled.answer(each)}
                except LlmError as error:
                    return Answered(replies, error)
                replies.append(SideBySide(trigger=each.trigger.text, people=each.reply, **both))
    return Answered(replies, None)
