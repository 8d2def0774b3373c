"""The lexicon's LLM stage: at most one call a group, for whoever has said most since their last."""

import asyncio
import logging
from collections.abc import Sequence
from functools import partial

from insight_core.errors import LlmError
from insight_core.lexicon.refresh import vet_terms
from insight_core.llm import BackgroundCalls, Gate, Purpose
from insight_core.store.chats import Chat
from insight_core.store.lexicon import read_marks
from insight_core.sweep.llm_labelling import Guard
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)


async def vet_lexicons(workspace: Workspace, gate: Gate, chats: Sequence[Chat], guard: Guard) -> None:
    """A failed call fails no group, since the statistics stand alone."""
    with workspace.store.read() as connection:
        unasked = {chat: chat.last_seq - read_marks(connection, chat.id).asked_seq for chat in chats}
    queue = iter(sorted(chats, key=unasked.__getitem__, reverse=True))
    calls = BackgroundCalls(gate, Purpose.LEXICON)

    async def serve() -> None:
        while not calls.stopped and (chat := next(queue, None)):
            with guard(chat):
                try:
                    await vet_terms(workspace, chat, partial(calls.ask, parse=str, group_id=chat.group_id))
                except LlmError as error:
                    log.warning("The terms of %s stay unexplained: %s", chat.key, error)

    async with gate:
        await asyncio.gather(*(serve() for _ in range(gate.settings.concurrency)))
