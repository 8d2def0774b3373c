"""The vectors of memories, by model. They are deleted with their memory."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from itertools import batched

from sqlalchemy import Connection, select

from insight_core.db.database import insert_or_update
from insight_core.db.schema.memory import memories
from insight_core.db.schema.recall import memory_vectors

_IDS_PER_QUERY = 5000


@dataclass(frozen=True, slots=True)
class StoredVector:
    memory_id: int
    checksum: int
    vector: bytes


def read_vectors(connection: Connection, model: str, memory_ids: Sequence[int]) -> list[StoredVector]:
    column = memory_vectors.c
    query = select(column.memory_id, column.checksum, column.vector).where(column.model == model)
    return [
        StoredVector(*row)
        for part in batched(memory_ids, _IDS_PER_QUERY)
        for row in connection.execute(query.where(column.memory_id.in_(part)))
    ]


def save_vectors(connection: Connection, model: str, vectors: Collection[StoredVector]) -> None:
    """Skips the memories that were erased while they were being embedded."""
    wanted = memories.c.id.in_([each.memory_id for each in vectors])
    present = set(connection.scalars(select(memories.c.id).where(wanted).with_for_update(read=True)))
    rows = [asdict(each) | {"model": model} for each in vectors if each.memory_id in present]
    insert_or_update(connection, memory_vectors, rows)
