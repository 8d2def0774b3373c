"""The lexicon's LLM stage: at most one call a group, for whoever has gone longest without one."""

import asyncio
import logging
from collections.abc import Sequence
from functools import partial

from insight_core.base.errors import LlmError
from insight_core.db.chats import Chat
from insight_core.db.lexicon import last_asked
from insight_core.llm import BackgroundCalls, Gate, Purpose
from insight_core.pipeline.lexicon_refresh import vet_terms
from insight_core.pipeline.llm_labelling import Guard
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)


async def vet_lexicons(workspace: Workspace, gate: Gate, chats: Sequence[Chat], guard: Guard) -> None:
    """A failed call fails no group, since the statistics stand alone."""
    with workspace.store.read() as connection:
        queue = iter(sorted(chats, key=lambda chat: (last_asked(connection, chat.id), -chat.last_seq)))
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
