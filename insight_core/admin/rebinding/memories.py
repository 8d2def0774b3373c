"""Filing memories under another bot or group. None is deleted: a repeat is closed, as superseded."""

from collections.abc import Callable
from dataclasses import replace

from sqlalchemy import Connection

from insight_core.db.memories import add_sources, read_memories, sources_of, update_memory
from insight_core.db.schema.memory import memories
from insight_core.db.scope import Operator
from insight_core.memory.layers.writing import STANDING, adjust_relation
from insight_core.models.memories import Layer, Memory, Place, Scope


def move_group_memories(connection: Connection, old: str, new: str) -> None:
    def filed_in(group_id: str) -> list[Memory]:
        there = memories.c.scope == Scope.GROUP.value, memories.c.place == group_id
        return read_memories(connection, Operator(), *there)

    _refile(connection, filed_in(old), filed_in(new), lambda place: replace(place, key=new))


def move_bot_memories(connection: Connection, old: str, new: str) -> None:
    for column in (memories.c.subject, memories.c.author):
        connection.execute(memories.update().where(column == old).values({column: new}))
    moving, staying = (read_memories(connection, Operator(bot_id)) for bot_id in (old, new))
    _refile(connection, moving, staying, lambda place: replace(place, bot_id=new))


def _refile(
    connection: Connection, moving: list[Memory], staying: list[Memory], refiled: Callable[[Place], Place]
) -> None:
    held = {_identity(each): each for each in staying if each.closed_at is None}
    for memory in (replace(each, place=refiled(each.place)) for each in moving):
        twin = held.get(_identity(memory)) if memory.closed_at is None else None
        if twin:
            _absorb(connection, twin, memory)
        closing = {"closed_at": max(memory.time, twin.time), "superseded_by": twin.id} if twin else {}
        filing = {"bot_id": memory.place.bot_id, "place": memory.place.key}
        connection.execute(memories.update().filter_by(id=memory.id).values(**filing, **closing))


def _absorb(connection: Connection, kept: Memory, repeat: Memory) -> None:
    sources = list(sources_of(connection, [repeat.id]))
    if _is_standing(kept):  # each began at nothing, so the two add up
        trust, closeness = (repeat.attributes.get(name, 0) for name in ("trust", "closeness"))
        adjust_relation(connection, replace(repeat, text=""), sources, trust=trust, closeness=closeness)
    else:
        update_memory(
            connection, replace(kept, pinned=kept.pinned or repeat.pinned, time=max(kept.time, repeat.time))
        )
        add_sources(connection, kept.id, sources)


def _identity(memory: Memory) -> tuple[object, ...]:
    words = None if _is_standing(memory) else memory.text
    return memory.place, memory.layer, memory.subject, memory.author, memory.topic, words


def _is_standing(memory: Memory) -> bool:
    return memory.layer is Layer.RELATION and memory.topic == STANDING
