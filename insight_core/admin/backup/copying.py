"""Copying tables from one database to another, of either kind, a few hundred rows at a time."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import JSON, Column, ColumnElement, Connection, Table, Text, cast, select

from insight_core.base.errors import RefusedRowError
from insight_core.db.database import empty_tables, insert_rows, last_id, reserve_ids
from insight_core.db.schema import metadata

_ROWS_AT_ONCE = 500  # SQLite takes 32,766 values in a statement


def replace_store(source: Connection, target: Connection) -> int:
    """Give `target` the rows of `source` in place of its own. Returns how many."""
    empty_tables(target, metadata.sorted_tables)
    return sum(copy_table(source, target, table) for table in metadata.sorted_tables)


def copy_table(source: Connection, target: Connection, table: Table, *where: ColumnElement[bool]) -> int:
    """No id that either side has handed out is used again."""
    copied = copy_rows(source, target, list(table.c), *where)
    reserve_ids(target, table, last_id(source, table))
    return copied


def copy_rows(
    source: Connection, target: Connection, columns: Sequence[Column[Any]], *where: ColumnElement[bool]
) -> int:
    table, names, copied = columns[0].table, [column.name for column in columns], 0
    unparsed = (cast(column, Text) if isinstance(column.type, JSON) else column for column in columns)
    query = select(*unparsed).where(*where).order_by(*table.primary_key)
    with source.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)) as result:
        for rows in result.partitions():
            try:
                insert_rows(target, table.name, names, rows)
            except ValueError:  # the driver's own message may quote the text
                raise RefusedRowError(
                    f"A text in the table {table.name} has a NUL, or the database's encoding is not UTF8."
                ) from None
            copied += len(rows)
    return copied
