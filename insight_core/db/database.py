"""Connections and transactions. Everything that differs between the two databases is in this file."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import SQLITE_BUSY, SQLITE_CORRUPT, SQLITE_NOTADB
from sqlite3 import Connection as SqliteConnection
from typing import TYPE_CHECKING, Any

from sqlalchemy import URL, Connection, Table, create_engine, event, func, inspect, make_url, select, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DataError, DBAPIError, IntegrityError
from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed

from insight_core.base.errors import RefusedRowError, SettingsError, StoreError

if TYPE_CHECKING:
    from alembic.config import Config

# Alembic takes long to import, so it is loaded only when the database is not at this revision.
HEAD_REVISION = "0007"
_ESCAPING = "in the user or password, write an @ as %40 and a / as %2F"
_BUSY_SECONDS = 60
_MIGRATION_LOCK = 0x1A5167
_APPLICATION = "group-insight"


class DamagedStoreError(StoreError):
    """SQLite finds its file corrupt."""


def database_url(configured: str | None, default_file: Path, setting: str = "database_url") -> URL:
    if configured is None:
        return URL.create("sqlite", database=str(default_file))
    try:
        url = make_url(configured)
    except ArgumentError, ValueError:
        raise SettingsError(f"Bad setting {setting}: not a URL; {_ESCAPING}") from None
    if url.drivername != "sqlite" and configured.count("@") > 1:  # errors would print part of the password
        raise SettingsError(f"Bad setting {setting}: {_ESCAPING}")
    if url.get_backend_name() in {"postgres", "postgresql"}:
        return url.set(drivername="postgresql+psycopg2")  # the driver that dagster-postgres brings
    if url.drivername == "sqlite" and url.database:
        return url
    raise SettingsError(f"Bad setting {setting}: use postgresql://... or sqlite:///FILE")


def sqlite_files(database: Path) -> list[Path]:
    """Those that exist, the database itself last."""
    named = (database.with_name(database.name + suffix) for suffix in ("-wal", "-shm", "-journal", ""))
    return [path for path in named if path.exists()]


class Store:
    def __init__(self, url: URL) -> None:
        self._is_sqlite = url.get_backend_name() == "sqlite"
        self._name = url.set(query={}).render_as_string(hide_password=True)
        self._client = f"{_APPLICATION} {secrets.token_hex(4)}"
        self.file = Path(url.database or "").resolve() if self._is_sqlite else None
        on_postgres = {"connect_timeout": 10, "application_name": self._client}
        self._engine = create_engine(
            url,
            hide_parameters=True,
            pool_pre_ping=not self._is_sqlite,
            max_overflow=40,
            connect_args={"timeout": _BUSY_SECONDS} if self._is_sqlite else on_postgres,
        )
        if self._is_sqlite:
            event.listen(self._engine, "connect", _prepare_sqlite)

    @classmethod
    def in_file(cls, path: Path) -> Store:
        return cls(database_url(None, path))

    def __str__(self) -> str:
        return self._name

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
            kind = DamagedStoreError if _sqlite_code(error) in {SQLITE_CORRUPT, SQLITE_NOTADB} else StoreError
            raise kind(f"Cannot use {self._name}: {cause}") from None

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Every query sees the rows as the first one did. Writers go on."""
        with self.read() as connection:
            connection.exec_driver_sql(
                "BEGIN" if self._is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
            )
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction. Keep it under 100 ms, and never hold it over an LLM call."""
        with self.read() as connection, connection.begin():
            if self._is_sqlite:
                # Upgrading a read lock fails at once; taking the write lock first waits its turn.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def exists(self) -> bool:
        """Looking makes no SQLite file."""
        return (self.file is None or self.file.exists()) and self.revision() is not None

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

        self.use_log(True)
        with self.write() as connection:
            if not self._is_sqlite:
                connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
            try:
                command.upgrade(alembic_config(connection), "head")
            except CommandError as error:
                raise StoreError(f"{self._name} was written by a newer release: {error}") from None

    def use_log(self, wanted: bool) -> None:
        """Without its write-ahead log, SQLite is whole in one file, but a reader holds up a writer."""
        if self._is_sqlite:
            self.close()
            with self.read() as connection:
                connection.exec_driver_sql(f"PRAGMA journal_mode = {'WAL' if wanted else 'DELETE'}").close()

    def check_integrity(self) -> None:
        """Reads all of a SQLite file, indexes included."""
        if self._is_sqlite:
            with self.read() as connection:
                if connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar() != "ok":
                    raise DamagedStoreError(f"Cannot use {self._name}: it fails SQLite's integrity check")

    def is_open_elsewhere(self) -> bool:
        """Whether any other `Store`, in any process, has a connection."""
        self.close()
        with self.read() as connection:
            if not self._is_sqlite:
                others = text(
                    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
                    "AND starts_with(application_name, :ours) AND application_name <> :this"
                )
                return bool(connection.scalar(others, {"ours": _APPLICATION, "this": self._client}))
            connection.detach()  # closing it releases the lock
            try:
                # In WAL mode even an idle connection holds a shared lock on the file.
                for statement in ("busy_timeout = 0", "locking_mode = EXCLUSIVE"):
                    connection.exec_driver_sql(f"PRAGMA {statement}").close()
                connection.exec_driver_sql("BEGIN EXCLUSIVE")
            except DBAPIError as error:
                if _sqlite_code(error) != SQLITE_BUSY:
                    raise
                return True
            return False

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


def alembic_config(connection: Connection) -> Config:
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "insight_core.db:migrations")
    return config


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that takes ON CONFLICT, which both databases spell alike."""
    return (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)  # type: ignore[no-any-return]


def insert_missing(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        connection.execute(upsert(connection, table).on_conflict_do_nothing(), rows)


def insert_or_update(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """By primary key. A stored row keeps the columns that `rows` leave out."""
    if rows:
        insert = upsert(connection, table)
        given = {name: insert.excluded[name] for name in rows[0] if not table.c[name].primary_key}
        connection.execute(insert.on_conflict_do_update(index_elements=table.primary_key, set_=given), rows)


def wait_for_readers(connection: Connection, table: Table) -> None:
    """Outwait every writer that has read `table`. On SQLite there is only one writer at a time."""
    if connection.dialect.name != "sqlite":
        connection.execute(text(f"LOCK TABLE {table.name} IN ACCESS EXCLUSIVE MODE"))


def insert_rows(
    connection: Connection, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]
) -> None:
    """In one statement, with values that the driver takes as they are: several times faster than Core."""
    quote = connection.dialect.identifier_preparer.quote
    marks = ",".join(["?" if connection.dialect.name == "sqlite" else "%s"] * len(columns))
    values = ",".join([f"({marks})"] * len(rows))
    connection.exec_driver_sql(
        f"INSERT INTO {quote(table)} ({','.join(map(quote, columns))}) VALUES {values}",
        tuple(value for row in rows for value in row),
    )


def empty_tables(connection: Connection, tables: Sequence[Table]) -> None:
    """Parents come first in `tables`. The ids that were handed out stay used."""
    if connection.dialect.name == "sqlite":
        for table in reversed(tables):
            connection.execute(table.delete())
    else:
        connection.exec_driver_sql(f"TRUNCATE {', '.join(table.name for table in tables)}")


def last_id(connection: Connection, table: Table) -> int:
    """The highest id that the table has handed out, as far as it remembers. Its row may be gone."""
    if (column := table.autoincrement_column) is None:
        return 0
    if connection.dialect.name != "sqlite":
        counter = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, :column))"
    elif table.dialect_options["sqlite"]["autoincrement"]:
        counter = "SELECT seq FROM sqlite_sequence WHERE name = :table"
    else:
        counter = "SELECT 0"
    counted = connection.scalar(text(counter), {"table": table.name, "column": column.name})
    return max(counted or 0, connection.scalar(select(func.max(column))) or 0)


def reserve_ids(connection: Connection, table: Table, through: int) -> None:
    """New rows get ids above `through`, and above any that the table has had."""
    if (column := table.autoincrement_column) is None:
        return
    values = {"table": table.name, "column": column.name, "last": max(through, last_id(connection, table))}
    if connection.dialect.name != "sqlite":
        if values["last"]:
            connection.execute(text("SELECT setval(pg_get_serial_sequence(:table, :column), :last)"), values)
    elif table.dialect_options["sqlite"]["autoincrement"]:
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), values)
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), values)


def _sqlite_code(error: DBAPIError) -> int:
    return getattr(error.orig, "sqlite_errorcode", 0) & 0xFF  # the rest is the extended code


def _prepare_sqlite(connection: SqliteConnection, _record: object) -> None:
    connection.isolation_level = None  # `Store.write` begins transactions itself
    connection.executescript(
        "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON"
    )
