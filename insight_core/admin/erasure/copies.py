"""Carrying an erasure into the home's backups, and into a SQLite file that it no longer uses."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from zipfile import is_zipfile

from insight_core.admin.backup.archive import BadBackupError, packing
from insight_core.admin.backup.backups import back_up_under_lock, backups_in
from insight_core.admin.backup.staging import clear_staging, opened_backup, staging
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)

_OURS = re.compile(r"\.(zip|tmp|db(-\w+)?)$")

Erase = Callable[[Workspace], bool]  # says whether it changed anything


def clean_copies(workspace: Workspace, erase: Erase) -> int:
    """Returns how many backups could not be read, and so went whole. The caller holds the erasure lock."""
    home = workspace.home
    clear_staging(home)
    if home.database_file.exists() and workspace.store.file != home.database_file.resolve():
        with staging(workspace, home.database_file) as former:
            former.store.migrate()
            erase(former)

    backups, unreadable = list(_openable(backups_in(home))), []
    for file in backups:
        try:
            _clean(workspace, file, erase)
        except BadBackupError as error:
            log.warning("%s No erasure can reach into it, so it is deleted.", error)
            unreadable.append(file)
        except FileNotFoundError:
            if file.exists():  # or else housekeeping pruned it meanwhile
                raise
    if unreadable and unreadable == backups:
        back_up_under_lock(workspace)
    for file in unreadable:
        file.unlink(missing_ok=True)
    return len(unreadable)


def _openable(files: Iterable[Path]) -> Iterator[Path]:
    """Any other file is the operator's own, such as an encrypted backup, and may be the only copy."""
    for file in files:
        if _OURS.search(file.name) or is_zipfile(file):
            yield file
        else:
            log.warning(
                "%s is not a backup, and is left as it is. If it holds chat, erase that yourself.", file
            )


def _clean(workspace: Workspace, file: Path, erase: Erase) -> None:
    before = file.stat()
    with opened_backup(workspace, file) as copy:
        if erase(copy):
            with packing(file.resolve(), copy.home, copy.home.database_file):
                copy.store.use_log(False)
            os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
