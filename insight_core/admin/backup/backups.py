"""Writing a backup, and knowing where those in the home are."""

from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from pydantic import RootModel

from insight_core.admin.backup.archive import draft_of, packing
from insight_core.admin.backup.copying import replace_store
from insight_core.admin.backup.staging import clear_staging, staging
from insight_core.base.errors import InputError
from insight_core.base.files import write_if_changed
from insight_core.base.home import ERASURE_LOCK, Home
from insight_core.base.materialized import read_document
from insight_core.workspace import Workspace

_Names = RootModel[list[str]]


def back_up(workspace: Workspace, file: Path | None = None) -> Path:
    """Returns the file, which is a dated one if `file` is a folder or None."""
    with workspace.home.lock(ERASURE_LOCK):
        clear_staging(workspace.home)
        return back_up_under_lock(workspace, file)


def back_up_under_lock(workspace: Workspace, file: Path | None = None) -> Path:
    home = workspace.home
    if file is None or file.is_dir():
        file = dated_file(workspace, file)
    if file.exists():
        raise InputError(f"{file} exists. Name another file, or delete it first.")
    if file.resolve().is_relative_to(home.groups.resolve()):
        raise InputError(f"{file} is among the groups' files, which a restore replaces. Name another place.")
    note_backup(home, file)
    for draft in home.backups.glob(draft_of(Path("*")).name):
        draft.unlink()
    # Files first, so that none holds words which the database lacks, and an erasure could not trace.
    with staging(workspace) as copy, packing(file, home, copy.home.database_file):
        copy.store.migrate()
        copy.store.use_log(False)
        with copy.store.write() as target, workspace.store.snapshot() as source:
            replace_store(source, target)
    return file


def dated_file(workspace: Workspace, folder: Path | None = None, suffix: str = ".zip") -> Path:
    """Under the first free stamp from now on."""
    folder = folder or workspace.home.backups
    folder.mkdir(mode=0o700, exist_ok=True)
    moments = (datetime.fromtimestamp(workspace.clock() + late, UTC) for late in count())
    named = (folder / f"insight-{moment:%Y%m%dT%H%M%SZ}{suffix}" for moment in moments)
    return next(path for path in named if not path.exists())


def note_backup(home: Home, file: Path) -> None:
    """An erasure must find every backup in the home. The caller holds the erasure lock."""
    root, file = home.root.resolve(), file.resolve()
    if file.is_relative_to(root) and not file.is_relative_to(home.backups.resolve()):
        names = sorted({*_noted(home), file.relative_to(root).as_posix()})
        write_if_changed(home.backup_list, _Names(names).model_dump_json().encode())


def backups_in(home: Home) -> list[Path]:
    """Whatever is in the backups' folder, and those noted elsewhere, with any draft of them."""
    noted = [home.root / name for name in _noted(home)]
    return sorted(filter(Path.is_file, {*home.backups.rglob("*"), *noted, *map(draft_of, noted)}))


def _noted(home: Home) -> list[str]:
    return read_document(home.backup_list, _Names).root if home.backup_list.exists() else []
