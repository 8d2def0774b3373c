"""Reading and writing memories. `read_memories` is the only way to their text."""

from collections.abc import Collection, Iterable
from dataclasses import fields, replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, select

from insight_core.errors import ForgottenError
from insight_core.memory.model import Layer, Memory, Place, Scope, SourceMessage
from insight_core.memory.scope import Operator, Viewer, visible_to
from insight_core.store.database import upsert
from insight_core.store.erasures import is_forgotten
from insight_core.store.schema.memory import identities, memories, memory_sources

_PLAIN_FIELDS = [field.name for field in fields(Memory) if field.name not in {"id", "place", "layer"}]


def read_memories(
    connection: Connection,
    viewer: Viewer | Operator,
    *conditions: ColumnElement[bool],
    limit: int | None = None,
) -> list[Memory]:
    """Newest first. `conditions`, on the `memories` table, can only narrow what the viewer may see."""
    is_private = isinstance(viewer, Viewer) and viewer.place.scope is Scope.PRIVATE
    accounts = accounts_of(connection, viewer.place.key) if isinstance(viewer, Viewer) and is_private else []
    query = select(memories).where(visible_to(viewer, accounts), *conditions)
    rows = connection.execute(query.order_by(memories.c.time.desc(), memories.c.id.desc()).limit(limit))
    return [
        Memory(
            id=row["id"],
            place=Place(row["bot_id"], Scope(row["scope"]), row["place"]),
            layer=Layer(row["layer"]),
            **{name: row[name] for name in _PLAIN_FIELDS},
        )
        for row in rows.mappings()
    ]


def add_memory(connection: Connection, memory: Memory, sources: Iterable[SourceMessage] = ()) -> Memory:
    place = memory.place
    _refuse_forgotten(
        connection, memory.subject, memory.author, place.key if place.scope is Scope.PRIVATE else ""
    )
    memory_id = connection.execute(memories.insert().returning(memories.c.id), _row(memory)).scalar_one()
    add_sources(connection, memory_id, sources)
    return replace(memory, id=memory_id)


def update_memory(connection: Connection, memory: Memory) -> None:
    connection.execute(memories.update().where(memories.c.id == memory.id), _row(memory))


def delete_memories(connection: Connection, *conditions: ColumnElement[bool]) -> int:
    return connection.execute(memories.delete().where(*conditions)).rowcount


def add_sources(connection: Connection, memory_id: int, sources: Iterable[SourceMessage]) -> None:
    if rows := [{"memory_id": memory_id, **source._asdict()} for source in sources]:
        _refuse_forgotten(connection, *(row["user_id"] for row in rows))
        connection.execute(upsert(connection, memory_sources).on_conflict_do_nothing(), rows)


def sources_of(connection: Connection, memory_ids: Collection[int]) -> set[SourceMessage]:
    query = select(*(memory_sources.c[name] for name in SourceMessage._fields))
    return {
        SourceMessage(*row)
        for row in connection.execute(query.where(memory_sources.c.memory_id.in_(memory_ids)))
    }


def accounts_of(connection: Connection, user_id: str) -> list[str]:
    """This account, and those linked to it."""
    person = select(identities.c.person).where(identities.c.user_id == user_id).scalar_subquery()
    return sorted(
        {user_id, *connection.scalars(select(identities.c.user_id).where(identities.c.person == person))}
    )


def _refuse_forgotten(connection: Connection, *user_ids: str) -> None:
    if is_forgotten(connection, *user_ids):
        raise ForgottenError("That member asked to be forgotten, so nothing is remembered of them.")


def _row(memory: Memory) -> dict[str, Any]:
    place = memory.place
    filing = {
        "bot_id": place.bot_id,
        "scope": place.scope.value,
        "place": place.key,
        "layer": memory.layer.value,
    }
    return filing | {name: getattr(memory, name) for name in _PLAIN_FIELDS}
