"""Reading and writing memories. `read_memories` is the only way to their text."""

from collections.abc import Collection, Iterable
from dataclasses import fields, replace
from functools import cache
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Select,
    Text,
    and_,
    bindparam,
    exists,
    false,
    func,
    literal_column,
    select,
    union_all,
)

from insight_core.base.errors import ForgottenError
from insight_core.db.database import insert_missing
from insight_core.db.erasures import is_forgotten
from insight_core.db.revisions import note_deletion, note_write
from insight_core.db.schema.memory import identities, memories, memory_sources
from insight_core.db.scope import Operator, Viewer, viewer_values, visible_from, visible_to
from insight_core.models.memories import Layer, Memory, Place, Scope, SourceMessage

_PLAIN_FIELDS = [field.name for field in fields(Memory) if field.name not in {"id", "place", "layer"}]
_PERSON = select(identities.c.person).where(identities.c.user_id == bindparam("user_id")).scalar_subquery()
_LINKED_ACCOUNTS = select(identities.c.user_id).where(identities.c.person == _PERSON)


def read_memories(
    connection: Connection,
    viewer: Viewer | Operator,
    *conditions: ColumnElement[bool],
    among: Collection[int] | Select[int] | None = None,
    limit: int | None = None,
) -> list[Memory]:
    """Newest first. `conditions`, on the `memories` table, and the ids `among` only narrow what is seen."""
    visible = visible_to(viewer, tuple(own_accounts(connection, viewer)))
    if among is not None:
        # Hidden from the planner, which would sooner walk the chat's whole index than look up a few ids.
        visible = and_(memories.c.id.in_(among), func.coalesce(visible, false()))
    query = select(memories).where(visible, *conditions)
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


def memory_ids(connection: Connection, viewer: Viewer, *conditions: ColumnElement[bool]) -> list[int]:
    visible = visible_to(viewer, tuple(own_accounts(connection, viewer)))
    return list(connection.scalars(select(memories.c.id).where(visible, *conditions)))


def all_exist(connection: Connection, ids: Collection[int]) -> bool:
    return not ids or connection.scalar(select(func.count()).where(memories.c.id.in_(ids))) == len(set(ids))


def add_memory(connection: Connection, memory: Memory, sources: Iterable[SourceMessage] = ()) -> Memory:
    place = memory.place
    _refuse_forgotten(
        connection, memory.subject, memory.author, place.key if place.scope is Scope.PRIVATE else ""
    )
    memory_id = connection.execute(
        memories.insert().returning(memories.c.id), memory_row(memory)
    ).scalar_one()
    add_sources(connection, memory_id, sources)
    if memory.layer is Layer.EVENT:
        note_write(connection, memory_id)
    return replace(memory, id=memory_id)


def update_memory(connection: Connection, memory: Memory) -> None:
    updated = connection.execute(
        memories.update().where(memories.c.id == memory.id), memory_row(memory)
    ).rowcount
    if updated and memory.layer is Layer.EVENT:
        note_write(connection, memory.id)


def delete_memories(connection: Connection, *conditions: ColumnElement[bool]) -> int:
    layers = connection.scalars(memories.delete().where(*conditions).returning(memories.c.layer)).all()
    if Layer.EVENT.value in layers:
        note_deletion(connection)
    return len(layers)


def add_sources(connection: Connection, memory_id: int, sources: Iterable[SourceMessage]) -> None:
    if rows := [{"memory_id": memory_id, **source._asdict()} for source in sources]:
        _refuse_forgotten(connection, *(row["user_id"] for row in rows))
        insert_missing(connection, memory_sources, rows)


def sources_of(connection: Connection, memory_ids: Collection[int]) -> set[SourceMessage]:
    query = select(*(memory_sources.c[name] for name in SourceMessage._fields))
    return {
        SourceMessage(*row)
        for row in connection.execute(query.where(memory_sources.c.memory_id.in_(memory_ids)))
    }


def layers_held(connection: Connection, viewer: Viewer) -> set[Layer]:
    """Those in which the viewer may see anything."""
    given = viewer_values(viewer, own_accounts(connection, viewer))
    return set(map(Layer, connection.scalars(_layers_held(viewer.place.scope), given).all()))


@cache  # every turn runs it, and building it costs many times more
def _layers_held(scope: Scope) -> Executable:
    accounts: object = bindparam("accounts", expanding=True)
    visible = visible_from(scope, bot=bindparam("bot"), key=bindparam("key"), accounts=accounts)
    names = (select(literal_column(f"'{each.value}'", Text).label("name")) for each in Layer)
    layers = union_all(*names).subquery()
    return select(layers.c.name).where(exists().where(visible, memories.c.layer == layers.c.name))


def count_by_layer(connection: Connection, bot_id: str) -> dict[Layer, int]:
    query = (
        select(memories.c.layer, func.count())
        .filter_by(bot_id=bot_id, closed_at=None)
        .group_by(memories.c.layer)
    )
    return {Layer(layer): count for layer, count in connection.execute(query)}


def count_by_subject(connection: Connection) -> list[tuple[str, int]]:
    """Each person with how much is remembered of them, most first."""
    query = (
        select(memories.c.subject, func.count()).where(memories.c.subject != "").group_by(memories.c.subject)
    )
    return [(person, count) for person, count in connection.execute(query.order_by(func.count().desc()))]


def subjects_of(connection: Connection, bot_id: str) -> list[str]:
    subjects = select(memories.c.subject).filter_by(bot_id=bot_id).where(memories.c.subject != "")
    return list(connection.scalars(subjects.distinct()))


def remembering_bots(connection: Connection) -> set[str]:
    return set(connection.scalars(select(memories.c.bot_id).distinct()))


def accounts_of(connection: Connection, user_id: str) -> list[str]:
    """This account, and those linked to it."""
    return sorted({user_id, *connection.scalars(_LINKED_ACCOUNTS, {"user_id": user_id})})


def _refuse_forgotten(connection: Connection, *user_ids: str) -> None:
    if is_forgotten(connection, *user_ids):
        raise ForgottenError("That member asked to be forgotten, so nothing is remembered of them.")


def own_accounts(connection: Connection, viewer: Viewer | Operator) -> list[str]:
    """Those of a private chat's person. Any other viewer has none."""
    if isinstance(viewer, Viewer) and viewer.place.scope is Scope.PRIVATE:
        return accounts_of(connection, viewer.place.key)
    return []


def memory_row(memory: Memory) -> dict[str, Any]:
    place = memory.place
    filing = {
        "bot_id": place.bot_id,
        "scope": place.scope.value,
        "place": place.key,
        "layer": memory.layer.value,
    }
    return filing | {name: getattr(memory, name) for name in _PLAIN_FIELDS}
