"""A scratch home inside the real one, where a backup is built or opened. Its user holds the erasure lock."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import JSON, exists, func, select

from insight_core.admin.backup.archive import BadBackupError, unpack
from insight_core.base.errors import InputError, StoreError
from insight_core.base.home import Home
from insight_core.base.messages.ids import check_folder_id
from insight_core.base.messages.private import private_peer
from insight_core.db import Store
from insight_core.db.chats import all_chats
from insight_core.db.database import HEAD_REVISION
from insight_core.db.memories import remembering_bots
from insight_core.db.schema import metadata
from insight_core.workspace import Workspace


def clear_staging(home: Home) -> None:
    """What a killed command left there holds chat text."""
    if home.staging.exists():
        shutil.rmtree(home.staging)


@contextmanager
def staging(workspace: Workspace, database: Path | None = None) -> Iterator[Workspace]:
    """The same settings and clock over an empty home. Its store is not yet migrated."""
    workspace.home.staging.mkdir(mode=0o700, exist_ok=True)
    with TemporaryDirectory(dir=workspace.home.staging) as folder:
        scratch = Home(Path(folder))
        scratch.data.mkdir()
        with replace(workspace, home=scratch, store=Store.in_file(database or scratch.database_file)) as copy:
            yield copy


@contextmanager
def opened_backup(workspace: Workspace, file: Path) -> Iterator[Workspace]:
    with staging(workspace) as copy:
        unpack(file, copy.home)
        with _blaming(file, copy.store):
            revision = copy.store.revision()
        if revision is None:
            raise BadBackupError(file, "its database is not one of Group Insight")
        if str(revision) > HEAD_REVISION:
            raise BadBackupError(file, "a newer release wrote it")
        copy.store.use_log(True)
        copy.store.migrate()
        with _blaming(file, copy.store):
            _check_rows(copy.store)
        yield copy


@contextmanager
def _blaming(file: Path, store: Store) -> Iterator[None]:
    """For reads only: a failed write may just mean a full disk."""
    try:
        yield
    except (StoreError, InputError) as error:
        cause = str(error).removeprefix(f"Cannot use {store}: ")
        raise BadBackupError(file, f"its database is damaged ({cause})") from None


def _check_rows(store: Store) -> None:
    with store.read() as connection:
        for table in metadata.sorted_tables:
            connection.execute(select(table).limit(0)).close()
            for column in table.c:
                if isinstance(column.type, JSON) and connection.scalar(
                    select(exists().where(func.json_valid(column) == 0))
                ):
                    raise InputError(f"{column} is not JSON")
        # These become folder names.
        chats = all_chats(connection)
        for bot_id in remembering_bots(connection) | {chat.bot_id for chat in chats}:
            check_folder_id("a bot's id", bot_id)
        for chat in chats:
            if not private_peer(chat.group_id):
                check_folder_id("a group's id", chat.group_id)
