"""Memories as the operator sees them: every chat's, with their state."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import ColumnElement, Connection

from insight_core.base.clock import day_of
from insight_core.db.chats import local_bots
from insight_core.db.memories import accounts_of, delete_memories, read_memories, remembering_bots
from insight_core.db.schema.memory import memories
from insight_core.db.scope import Operator, Viewer
from insight_core.memory.events import get_memory
from insight_core.memory.fading import certainty, is_held, state_of
from insight_core.models.memories import Memory, Scope
from insight_core.pipeline.memory.portraits import write_portrait
from insight_core.pipeline.memory.summaries import summaries_of
from insight_core.workspace import Workspace


def find_memories(
    workspace: Workspace,
    bot_id: str | None = None,
    user_id: str | None = None,
    group_id: str | None = None,
    *,
    everything: bool = False,
) -> list[Memory]:
    column = memories.c
    conditions: list[ColumnElement[bool]] = []
    with workspace.store.read() as connection:
        if user_id:
            accounts = accounts_of(connection, user_id)
            in_their_chat = (column.scope == Scope.PRIVATE.value) & column.place.in_(accounts)
            conditions.append(column.subject.in_(accounts) | in_their_chat)
        if group_id:
            conditions += [column.scope == Scope.GROUP.value, column.place == group_id]
        found = read_memories(connection, Operator(bot_id), *conditions)
    now, settings = workspace.clock(), workspace.settings.memory
    return [each for each in found if everything or is_held(each, now, settings)]


@contextmanager
def changing_memory(workspace: Workspace, memory_id: int) -> Iterator[Connection]:
    """A transaction for an operator's change to one memory. What was drawn from it follows at once."""
    with workspace.store.write() as connection:
        memory = get_memory(connection, memory_id)
        summaries = summaries_of(connection, memory, workspace.settings.timezone)
        yield connection
        if not read_memories(connection, Operator(), memories.c.closed_at.is_(None), among=[memory_id]):
            delete_memories(connection, memories.c.id.in_(summaries))  # the next run writes them again
    if memory.subject:
        write_portrait(workspace, memory.place.bot_id, memory.subject)


def memory_row(workspace: Workspace, memory: Memory) -> dict[str, object]:
    return {
        "id": str(memory.id),
        "bot_id": memory.place.bot_id,
        "scope": memory.place.scope,
        "place": memory.place.key,
        "layer": memory.layer,
        "user_id": memory.subject,
        "author_id": memory.author,
        "topic": memory.topic,
        "text": memory.text,
        "detail": memory.detail,
        "affect": memory.affect,
        "pinned": memory.pinned,
        "time": int(memory.time),
        "day": day_of(memory.time, workspace.settings.timezone),
        "state": state_of(memory, workspace.clock(), workspace.settings.memory),
        "certainty": certainty(memory, workspace.clock(), workspace.settings.memory),
        "superseded_by": memory.superseded_by and str(memory.superseded_by),
        "attributes": memory.attributes,
    }


def known_bots(workspace: Workspace) -> list[str]:
    with workspace.store.read() as connection:
        return sorted(local_bots(connection) | remembering_bots(connection))


async def recall_once(workspace: Workspace, viewer: Viewer, text: str, limit: int) -> list[Memory]:
    async with workspace.gate() as gate:
        return await workspace.recaller(gate).recall(viewer, text, limit)
