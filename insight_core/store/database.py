"""Connections and transactions. Everything that differs between the two databases is in this file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection as SqliteConnection
from typing import TYPE_CHECKING

from sqlalchemy import URL, Connection, Table, create_engine, event, inspect, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DataError, DBAPIError, IntegrityError
from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed

from insight_core.errors import RefusedRowError, SettingsError, StoreError

if TYPE_CHECKING:
    from alembic.config import Config

# Alembic takes long to import, so it is loaded only when the database is not at this revision.
HEAD_REVISION = "0001"
_BUSY_SECONDS = 60
_MIGRATION_LOCK = 0x1A5167


def database_url(configured: str | None, default_file: Path, setting: str = "database_url") -> URL:
    if configured is None:
        return URL.create("sqlite", database=str(default_file))
    try:
        url = make_url(configured)
    except (ArgumentError, ValueError):
        raise SettingsError(f"Bad setting {setting}: not a URL") from None
    if "@" in (url.host or ""):  # the rest of the password, which errors would print as the host
        raise SettingsError(f"Bad setting {setting}: write an @ in the password as %40")
    if url.get_backend_name() in {"postgres", "postgresql"}:
        return url.set(drivername="postgresql+psycopg2")  # the driver that dagster-postgres brings
    if url.drivername == "sqlite" and url.database:
        return url
    raise SettingsError(f"Bad setting {setting}: use postgresql://... or sqlite:///FILE")


class Store:
    def __init__(self, url: URL) -> None:
        self._is_sqlite = url.get_backend_name() == "sqlite"
        self._name = url.set(query={}).render_as_string(hide_password=True)
        self._engine = create_engine(
            url,
            hide_parameters=True,
            pool_pre_ping=not self._is_sqlite,
            max_overflow=40,
            connect_args={"timeout": _BUSY_SECONDS} if self._is_sqlite else {"connect_timeout": 10},
        )
        if self._is_sqlite:
            event.listen(self._engine, "connect", _prepare_sqlite)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Never waits for a writer."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except (IntegrityError, DataError) as error:  # PostgreSQL would quote the row
            raise RefusedRowError(f"{self._name} refused a row: {type(error.orig).__name__}") from None
        except DBAPIError as error:  # a dropped connection can be an InterfaceError
            cause = str(error.orig).strip().partition("\n")[0]
            raise StoreError(f"Cannot use {self._name}: {cause}") from None

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction. Keep it under 100 ms, and never hold it over an LLM call."""
        with self.read() as connection, connection.begin():
            if self._is_sqlite:
                # Upgrading a read lock fails at once; taking the write lock first waits its turn.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def revision(self) -> str | None:
        with self.read() as connection:
            if not inspect(connection).has_table("insight_version"):
                return None
            return connection.execute(text("SELECT version_num FROM insight_version")).scalar()

    def migrate(self) -> None:
        if self.revision() == HEAD_REVISION:
            return
        from alembic import command
        from alembic.util import CommandError

        if self._is_sqlite:
            with self.read() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        with self.write() as connection:
            if not self._is_sqlite:
                connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
            try:
                command.upgrade(alembic_config(connection), "head")
            except CommandError as error:
                raise StoreError(f"{self._name} was written by a newer release: {error}") from None

    def purge_deleted(self, patience: float = _BUSY_SECONDS) -> None:
        """Leave no deleted row in SQLite's files. Writers wait while it rewrites them; readers do not."""
        if not self._is_sqlite:
            return
        with self.read() as connection:
            # `secure_delete` misses the copies that a row left behind when it moved between pages.
            connection.exec_driver_sql("VACUUM")
        keep_trying = Retrying(
            retry=retry_if_result(bool),
            stop=stop_after_delay(patience),
            wait=wait_fixed(0.1),
            retry_error_callback=lambda _: True,
        )
        if keep_trying(self._log_is_busy):
            raise StoreError(
                f"Another program keeps a read open on {self._name}, so its log still holds deleted rows. "
                "Close that program and try again."
            )

    def _log_is_busy(self) -> bool:
        with self.read() as connection:
            connection.detach()  # its short timeout must not go back to the pool
            connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").close()
            # Writers are held up for as long as a truncation waits.
            connection.exec_driver_sql("PRAGMA busy_timeout = 50").close()
            return bool(connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar())

    def close(self) -> None:
        self._engine.dispose()


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "insight_core.store:migrations")
    return config


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that takes ON CONFLICT, which both databases spell alike."""
    return (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)  # type: ignore[no-any-return]


def wait_for_readers(connection: Connection, table: Table) -> None:
    """Outwait every writer that has read `table`. On SQLite there is only one writer at a time."""
    if connection.dialect.name != "sqlite":
        connection.execute(text(f"LOCK TABLE {table.name} IN ACCESS EXCLUSIVE MODE"))


def _prepare_sqlite(connection: SqliteConnection, _record: object) -> None:
    connection.isolation_level = None  # `Store.write` begins transactions itself
    connection.executescript(
        "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON"
    )
