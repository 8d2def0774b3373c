"""Dagster's part in a move to PostgreSQL. It has no export, but its tables are the same on both databases."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, MetaData, Table, inspect, select

from insight_core.admin.backup.copying import copy_rows, copy_table
from insight_core.base.home import Home
from insight_core.db import Store
from resources.instance.opening import open_instance, prepare_dagster_home


class DagsterMove:
    # Each side keeps its own.
    bookkeeping: Collection[str] = ("alembic_version", "secondary_indexes", "instance_info")

    def __init__(self, home: Home, url: URL) -> None:
        self._home, self._url = home, url
        self._history, self._schedules = home.dagster / "history", home.dagster / "schedules"
        self._runs, self._index = self._history / "runs.db", self._history / "runs" / "index.db"
        self._files = (self._runs, self._index, self._schedules / "schedules.db")

    def table_names(self) -> Collection[str]:
        names: set[str] = set()
        if self._new_folder():
            open_instance(self._home).dispose()  # makes its files, if it has never run
            for file in self._files:
                with _reading(file) as source:
                    names.update(inspect(source).get_table_names())
        return names

    def create_tables(self) -> None:
        if self._new_folder():
            open_instance(self._home, self._url).dispose()

    def copy(self, target: Connection) -> None:
        if not self._new_folder():
            return
        for file in self._files:
            with _reading(file) as source:
                (found := MetaData()).reflect(source)
                for table in found.sorted_tables:
                    if table.name not in self.bookkeeping:
                        # Dagster's SQLite does not enforce keys, so a deleted run leaves its tags behind.
                        owned = (
                            key.parent.in_(select(key.column)) for key in table.foreign_keys if key.ondelete
                        )
                        copy_table(source, target, table, *owned)
        self._copy_run_logs(target)

    def discard_old(self) -> None:
        if folder := self._new_folder():
            for printed in list(self._home.dagster.glob("storage/*")):  # what each run wrote to its terminal
                (folder / "storage").mkdir(exist_ok=True)
                shutil.move(printed, folder / "storage")
            for old in filter(Path.exists, (self._history, self._schedules)):
                shutil.rmtree(old)

    def _copy_run_logs(self, target: Connection) -> None:
        """Each run has a file of its events, and the index has only some kinds.

        Other rows name those by id, so they keep their ids, and the rest follow them.
        """
        with _reading(self._runs) as source:
            runs = Table("runs", MetaData(), autoload_with=source)
            run_ids = source.scalars(select(runs.c.run_id).order_by(runs.c.id)).all()
        with _reading(self._index) as index:
            events = Table("event_logs", MetaData(), autoload_with=index)
            kind, columns = events.c.dagster_event_type, [each for each in events.c if not each.primary_key]
            for run_id in run_ids:
                if (file := self._index.with_stem(run_id)).exists():
                    indexed = index.scalars(select(kind).filter_by(run_id=run_id).distinct()).all()
                    with _reading(file) as source:
                        if inspect(source).has_table(events.name):
                            copy_rows(source, target, columns, kind.is_(None) | kind.not_in(indexed))

    def _new_folder(self) -> Path | None:
        """None if the operator's dagster.yaml names a storage, which then stays where it is."""
        folder = prepare_dagster_home(self._home, self._url)
        return None if folder == self._home.dagster else folder


@contextmanager
def _reading(file: Path) -> Iterator[Connection]:
    with closing(Store.in_file(file)) as store, store.read() as connection:
        yield connection
