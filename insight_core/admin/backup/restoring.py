"""Restoring a backup. It is checked and brought up to date aside, and only then does the home change."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import select

from insight_core.admin.backup.archive import BadBackupError, kept_files, state_files
from insight_core.admin.backup.backups import back_up_under_lock, dated_file, note_backup
from insight_core.admin.backup.carry_over import carry_opt_ins, carry_opt_outs, carry_spending
from insight_core.admin.backup.copying import replace_store
from insight_core.admin.backup.exclusion import sole_use
from insight_core.admin.backup.staging import opened_backup
from insight_core.admin.erasure.ledger import read_ledger, write_ledger
from insight_core.admin.erasure.members import erase_from_copy
from insight_core.admin.retractions import read_retraction_ledger, retract_from_copy
from insight_core.base.errors import DamagedFileError, NotFoundError, RefusedRowError, SettingsError
from insight_core.base.files import write_if_changed
from insight_core.base.home import Home
from insight_core.base.settings.editing import save_settings, with_database_url
from insight_core.base.settings.last_good import file_text
from insight_core.base.settings.loading import file_values, settings_from
from insight_core.db.chats import all_chats
from insight_core.db.database import DamagedStoreError, sqlite_files
from insight_core.db.erasures import Erasure, any_unfinished, read_erasures
from insight_core.db.memories import remembering_bots
from insight_core.db.retractions import Retraction, blank_as_retractions, read_retractions
from insight_core.db.schema import metadata
from insight_core.db.schema.erasure import erasures
from insight_core.db.schema.style import progress
from insight_core.experiment.verdicts import fleet_verdict_file
from insight_core.pipeline.memory.portraits import write_portraits
from insight_core.workspace import Workspace


@dataclass(frozen=True)
class Restored:
    rows: int
    way_back: Path | None  # a backup of what the home held before
    damaged: Path | None  # its database, if that could not go into the backup


@dataclass
class _Current:
    erasures: list[Erasure] = field(default_factory=list)
    is_erasing: bool = False
    retractions: list[Retraction] = field(default_factory=list)
    blanks: list[Retraction] = field(default_factory=list)
    way_back: Path | None = None
    damaged: Path | None = None


def restore(home: Home, file: Path, confirm: Callable[[], None]) -> Restored:
    """`confirm` is called before anything is replaced, and raises to refuse.

    The groups' files are left for a sweep to build, and every group is due one.
    """
    if not file.is_file():
        raise NotFoundError(f"{file} is not a file.")
    with sole_use(home, "restore") as workspace, opened_backup(workspace, file) as copy:
        _check_files(copy.home, file)
        listed, current = read_ledger(home), _Current()
        if _holds_anything(workspace):
            confirm()
            current = _keep_current(workspace, copy)
        note_backup(home, file)
        retract_from_copy(copy, read_retraction_ledger(home) + current.retractions, current.blanks)
        _bring_up_to_date(copy, listed + current.erasures, is_erasing=current.is_erasing)

        workspace.store.migrate()
        try:
            with copy.store.snapshot() as source, workspace.store.write() as target:
                rows = replace_store(source, target)
        except RefusedRowError as error:
            raise BadBackupError(file, str(error).rstrip(".")) from None
        _replace_files(home, copy.home)
        with workspace.store.read() as connection:
            if read_erasures(connection):
                write_ledger(home, connection)
    return Restored(rows, current.way_back, current.damaged)


def _check_files(unpacked: Home, file: Path) -> None:
    try:
        settings_from(unpacked, file_values(unpacked.settings_file))
        read_ledger(unpacked)
    except SettingsError as error:
        cause = str(error).replace(str(unpacked.settings_file), "its insight.toml")
        raise BadBackupError(file, cause) from None
    except DamagedFileError:
        raise BadBackupError(file, "its list of erasures is damaged") from None


def _holds_anything(workspace: Workspace) -> bool:
    home = workspace.home
    # A restore replaces none of these, nor `database_url`.
    files = set(kept_files(home)) - {home.settings_file, home.erasure_list, home.dagster_config}
    if files or file_values(home.settings_file).keys() - {"database_url"}:
        return True
    try:
        if not workspace.store.exists():
            return False
        workspace.store.migrate()
        with workspace.store.read() as connection:
            return any(connection.execute(select(table).limit(1)).first() for table in metadata.sorted_tables)
    except DamagedStoreError:
        return True


def _keep_current(workspace: Workspace, copy: Workspace) -> _Current:
    """Back the home up, and carry its spending over. A damaged store gives what it still can."""
    store, current = workspace.store, _Current()
    try:
        store.migrate()
        with store.snapshot() as connection, copy.store.write() as restored:
            current.erasures += read_erasures(connection).values()
            current.is_erasing = any_unfinished(connection)
            current.retractions = read_retractions(connection)
            carry_spending(connection, restored)
            carry_opt_outs(connection, restored)
            for chat in all_chats(connection):
                current.blanks += blank_as_retractions(connection, chat)
        store.check_integrity()
    except DamagedStoreError:
        current.damaged = _set_aside(workspace)
        store.migrate()
    current.way_back = back_up_under_lock(workspace)
    return current


def _set_aside(workspace: Workspace) -> Path:
    file, kept = workspace.store.file, dated_file(workspace, suffix=".damaged.db")
    assert file, "only SQLite reports damage"
    workspace.store.close()
    for path in sqlite_files(file):
        Path(shutil.move(path, f"{kept}{path.name.removeprefix(file.name)}")).chmod(0o600)
    return kept


def _bring_up_to_date(copy: Workspace, listed: list[Erasure], *, is_erasing: bool) -> None:
    erase_from_copy(copy, listed)
    with copy.store.write() as connection:
        carry_opt_ins(listed, connection)
        if is_erasing:  # it has yet to reach the home's backups
            connection.execute(erasures.update().values(finished=False))
        connection.execute(progress.update().values(reports={}))  # Dagster is to hear of every asset again
        bot_ids = remembering_bots(connection)
    for bot_id in bot_ids:
        write_portraits(copy, bot_id)


def _replace_files(home: Home, unpacked: Home) -> None:
    for folder in (*home.groups.glob("*/"), *home.portraits.glob("*/")):
        shutil.rmtree(folder)
    fleet_verdict_file(home).unlink(missing_ok=True)
    for source, target in ((unpacked.groups, home.groups), (unpacked.portraits, home.portraits)):
        for folder in list(source.glob("*/")):
            target.mkdir(exist_ok=True)
            shutil.move(folder, target)
    for source, target in zip(state_files(unpacked), state_files(home), strict=True):
        if source.exists():
            write_if_changed(target, source.read_bytes(), mode=0o600)
        else:
            target.unlink(missing_ok=True)
    if unpacked.settings_file.exists():
        # The backup's address may be that of a database which is still in use elsewhere.
        own = file_values(home.settings_file).get("database_url")
        text = with_database_url(file_text(unpacked.settings_file), own)
        with home.lock("settings"):
            save_settings(home, text)
