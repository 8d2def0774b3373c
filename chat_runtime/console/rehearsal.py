"""A turn up to its prompt, on parts of its own: the running bot's quotas and counters never see it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from chat_runtime.api.bodies import ContextRequest
from chat_runtime.group_files import GroupFileCache
from chat_runtime.metrics import Metrics
from chat_runtime.runtime import Runtime
from chat_runtime.turn.context import ContextBuilder, TurnContext
from chat_runtime.turn.history import read_history
from chat_runtime.turn.prompting import turn_prompt
from chat_runtime.turn.replies import is_serious
from chat_runtime.turn.scene import read_scene
from insight_core.base.messages.addressing import addressed_text
from insight_core.base.messages.model import Message
from insight_core.base.settings.recall import EmbedderSettings
from insight_core.db.chats import find_chat
from insight_core.db.remarks import latest_names
from insight_core.llm import Prompt
from insight_core.workspace import Workspace


@dataclass(frozen=True)
class Rehearsal:
    context: TurnContext
    prompt: Prompt


async def rehearse(runtime: Runtime, turn: ContextRequest) -> Rehearsal:
    """As if the message had just been said, with an @ if it is in a group."""
    runtime.contexts.note_erasures()  # or the roster may still hold someone who was forgotten
    said = runtime.contexts.said(turn.chat_id)  # read on the event loop, which owns it
    context, call, recent = await asyncio.to_thread(_rehearse, runtime, turn, said)
    scene = await read_scene(
        runtime.workspace, runtime.contexts.roster, turn.bot_id, turn.chat_id, [*recent, call]
    )
    withheld = runtime.composer.suspects.withheld([*scene.wording, *context.wording])
    context, scene = context.without(withheld), scene.without(withheld)
    settings = runtime.workspace.settings.for_group(turn.chat_id)
    serious = is_serious(addressed_text(turn.text, settings.persona.names))
    return Rehearsal(context, turn_prompt(context, scene, [call], recent, settings, serious=serious))


def _rehearse(
    runtime: Runtime, turn: ContextRequest, said: Sequence[str]
) -> tuple[TurnContext, Message, list[Message]]:
    workspace, chat_id = _spending_nothing(runtime.workspace), turn.chat_id
    contexts = ContextBuilder(
        workspace, GroupFileCache(workspace), workspace.recaller(runtime.gate), Metrics()
    )
    contexts.note_filtered(chat_id, runtime.contexts.filtered_through(chat_id))
    for reply in said:
        contexts.note_said(chat_id, reply)

    settings = workspace.settings.for_group(chat_id)
    call, earlier = _call_and_history(workspace, turn)
    recent = [each for each in (*earlier, call) if each.seq > contexts.filtered_through(chat_id)]
    recent = recent[-settings.turn.context_messages :]
    text, shown = addressed_text(turn.text, settings.persona.names).strip(), {each.seq for each in recent}
    context = asyncio.run(contexts.build(turn.bot_id, chat_id, turn.user_id, text, shown=shown))
    return context, call, recent


def _call_and_history(workspace: Workspace, turn: ContextRequest) -> tuple[Message, list[Message]]:
    """The message as it would be stored, and those before it."""
    mentions = (turn.bot_id,) if turn.scope == "group" else ()
    call = Message(1, "", int(workspace.clock()), turn.user_id, "", turn.text, mentions)
    with workspace.store.read() as connection:
        if (chat := find_chat(connection, turn.chat_id)) is None:
            return call, []
        name = latest_names(connection, chat, [turn.user_id]).get(turn.user_id, "")
    _, earlier = read_history(workspace, chat, calls=())
    return replace(call, seq=chat.last_seq + 1, sender_name=name), earlier


def _spending_nothing(workspace: Workspace) -> Workspace:
    """An embedding endpoint is paid from the budget, so recall goes without it."""
    if workspace.settings.embedder.base_url is None:
        return workspace
    return replace(workspace, settings=workspace.settings.model_copy(update={"embedder": EmbedderSettings()}))
