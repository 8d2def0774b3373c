"""Old backups, and what killed processes leave behind."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import Timeout

from insight_core.base.clock import DAY
from insight_core.base.home import SOLE_USE_LOCK, Home
from insight_core.base.settings.housekeeping import HousekeepingSettings

# Not the `.damaged.db` that a restore sets aside: it is no backup, and may hold what none does.
_ARCHIVE = re.compile(r"insight-([0-9]{8}T[0-9]{6}Z)\.[a-z]+")
# Each of these is named after one process or run. The others are few, and are used again.
_TRANSIENT_LOCKS = ("run-*", "serve-*", "command-*", "worker-*")


def prune_archives(home: Home, settings: HousekeepingSettings, now: float) -> int:
    """Only files with the name that `insight backup` gives, so renaming one keeps it."""
    oldest_kept = datetime.fromtimestamp(max(0, now - settings.archive_days * DAY), UTC)
    stamped = sorted(
        (name.group(1), path)
        for path in home.backups.glob("insight-*")
        if (name := _ARCHIVE.fullmatch(path.name)) and path.is_file()
    )
    return _delete(
        path for stamp, path in stamped[: -settings.min_archives] if stamp < f"{oldest_kept:%Y%m%dT%H%M%SZ}"
    )


def prune_drafts(home: Home, now: float) -> int:
    draft = ".*.tmp"
    nested = (path for folder in (home.groups, home.portraits, home.backups) for path in folder.rglob(draft))
    return _delete(path for path in [*home.data.glob(draft), *nested] if _is_abandoned(path, now))


def prune_locks(home: Home, now: float) -> int:
    free = []
    with home.lock(SOLE_USE_LOCK):  # no chat runtime takes its lock meanwhile
        for lock in (home.lock(name) for pattern in _TRANSIENT_LOCKS for name in home.lock_names(pattern)):
            if _is_abandoned(path := Path(lock.lock_file), now):
                with suppress(Timeout), lock.acquire(blocking=False):
                    free.append(path)
        return _delete(free)


def _is_abandoned(path: Path, now: float) -> bool:
    try:
        return path.is_file() and path.stat().st_mtime < now - DAY
    except FileNotFoundError:  # its owner has just finished
        return False


def _delete(paths: Iterable[Path]) -> int:
    deleted = 0
    for path in paths:
        path.unlink(missing_ok=True)
        deleted += 1
    return deleted
