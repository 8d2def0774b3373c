"""Moving a SQLite home to PostgreSQL.

All rows commit in one transaction, then the setting changes, and only then do the old files go. A note in the
home lets a second call tell what a killed one left from someone else's data.
"""

from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from typing import Protocol

from pydantic import BaseModel
from sqlalchemy import URL, Connection, func, inspect, select, table

from insight_core.admin.backup.backups import back_up_under_lock
from insight_core.admin.backup.copying import replace_store
from insight_core.admin.backup.exclusion import sole_use
from insight_core.base.errors import InputError, NotFoundError
from insight_core.base.files import write_if_changed
from insight_core.base.home import Home
from insight_core.base.materialized import read_document
from insight_core.base.settings.editing import edit_settings, preview_settings
from insight_core.db import Store
from insight_core.db.database import database_url, sqlite_files
from insight_core.db.schema import metadata
from insight_core.workspace import store_url

_VERSION_TABLE = "insight_version"


class Companion(Protocol):
    """Another program's storage, which moves into the same database."""

    bookkeeping: Collection[str]  # its tables that have rows from the start

    def table_names(self) -> Collection[str]: ...
    def create_tables(self) -> None: ...
    def copy(self, target: Connection) -> None: ...
    def discard_old(self) -> None: ...


class Moved(BaseModel):
    source: Path
    target: str  # with no password
    counts: dict[str, int]  # of the target's rows, by table
    way_back: Path


def target_url(address: str) -> URL:
    if not address.startswith("postgres"):
        raise InputError("URL must be like postgresql://user:password@host/name")
    return database_url(address, Path(), setting="URL")


def move(home: Home, address: str, companion: Companion) -> Moved:
    url, note = target_url(address), home.data / "move.json"
    if not home.data.is_dir():
        raise _nothing_stored(home)
    with sole_use(home, "move") as workspace, closing(Store(url)) as target:
        noted = read_document(note, Moved) if note.exists() else None
        moved = noted if noted and noted.target == str(target) else None
        if source := workspace.store.file:
            if not workspace.store.exists():
                raise _nothing_stored(home)
            if store_url(home, preview_settings(home, {"database_url": address})) != url:
                raise InputError("INSIGHT_DATABASE_URL is set, and would outweigh the new setting. Unset it.")
            _clear_target(target, companion, moved)
            workspace.store.migrate()
            way_back = back_up_under_lock(workspace)
            target.migrate()
            companion.create_tables()
            with target.write() as connection, workspace.store.snapshot() as rows:
                replace_store(rows, connection)
                companion.copy(connection)
                counts = _counts(connection, companion)
                moved = Moved(source=source, target=str(target), counts=counts, way_back=way_back)
                write_if_changed(note, moved.model_dump_json().encode())
            edit_settings(home, {"database_url": address})
            workspace.store.close()
        elif moved is None or str(workspace.store) != moved.target:
            raise InputError(
                f"This home is already on {workspace.store}. To change servers, back up and restore."
            )
        for path in sqlite_files(moved.source):
            path.unlink()
        companion.discard_old()
        note.unlink()
    return moved


def _nothing_stored(home: Home) -> NotFoundError:
    return NotFoundError(f"Nothing is stored in {home.root}. For a new home, just set `database_url`.")


def _clear_target(target: Store, companion: Companion, earlier: Moved | None) -> None:
    """Tables are made afresh, as a killed call may have left half of them."""
    if target.is_open_elsewhere():
        raise InputError(f"Another home is using {target}. Name an empty database.")
    with target.write() as connection:
        counts = _counts(connection, companion)
        if counts and not (earlier and earlier.counts == counts):
            raise InputError(f"{target} holds data, in the table {min(counts)}. Name an empty database.")
        for name in {_VERSION_TABLE, *metadata.tables, *companion.table_names()}:
            connection.exec_driver_sql(f'DROP TABLE IF EXISTS "{name}" CASCADE')


def _counts(connection: Connection, companion: Companion) -> dict[str, int]:
    """Of the tables that hold data, whoever's they are."""
    names = set(inspect(connection).get_table_names()) - {_VERSION_TABLE, *companion.bookkeeping}
    counts = {name: connection.scalar(select(func.count()).select_from(table(name))) for name in names}
    return {name: count for name, count in counts.items() if count}
