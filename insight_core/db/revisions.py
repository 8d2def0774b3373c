"""Counting changes to events, so that another process can catch up without reading them all."""

from dataclasses import dataclass

from sqlalchemy import Connection, Select, select

from insight_core.db.database import insert_or_update, upsert
from insight_core.db.schema.recall import event_counters, event_revisions

_COUNTERS = select(event_counters)


@dataclass(frozen=True, slots=True)
class Revision:
    writes: int = 0
    deletions: int = 0


def current_revision(connection: Connection) -> Revision:
    return Revision(**{row.name: row.value for row in connection.execute(_COUNTERS)})


def written_since(revision: Revision) -> Select[int]:
    return select(event_revisions.c.memory_id).where(event_revisions.c.revision > revision.writes)


def note_write(connection: Connection, memory_id: int) -> None:
    row = {"memory_id": memory_id, "revision": _count(connection, "writes")}
    insert_or_update(connection, event_revisions, [row])


def note_deletion(connection: Connection) -> None:
    _count(connection, "deletions")


def _count(connection: Connection, name: str) -> int:
    value = event_counters.c.value
    insert = upsert(connection, event_counters).on_conflict_do_update(
        index_elements=["name"], set_={"value": value + 1}
    )
    return int(connection.execute(insert.returning(value), {"name": name, "value": 1}).scalar_one())
