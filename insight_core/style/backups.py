"""A group's earlier profiles. Whoever changes them holds the group's lock."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from pydantic import ValidationError

from insight_core.base.clock import DAY
from insight_core.base.errors import DamagedFileError, NotFoundError
from insight_core.base.files import write_if_changed
from insight_core.base.materialized import read_document
from insight_core.base.settings.learning import CURRENT, V2, ProfileSettings
from insight_core.style.documents import PROFILES_FILE, Profile, Profiles
from insight_core.style.v2_profiles import V2Profiles, read_v2_profile

_FOLDER = "backups"
_STAMP = "%Y%m%d%H%M%S"
_NAME = re.compile(r"profiles-(v[23])-([0-9]{14})\.json")


@dataclass(frozen=True, slots=True)
class Backup:
    path: Path
    version: str
    stamp: str  # when it was replaced, in UTC

    @property
    def moment(self) -> float:
        return datetime.strptime(self.stamp, _STAMP).replace(tzinfo=UTC).timestamp()


def list_backups(folder: Path) -> list[Backup]:
    """Oldest first."""
    named = ((path, _NAME.fullmatch(path.name)) for path in (folder / _FOLDER).glob("*.json"))
    return sorted((Backup(path, *name.groups()) for path, name in named if name), key=lambda each: each.stamp)


def profile_path(folder: Path, pipeline: str) -> Path:
    """The file that a value of `active_pipeline` names."""
    if pipeline == CURRENT:
        return folder / PROFILES_FILE
    for backup in reversed(list_backups(folder)):
        if pipeline in {backup.version, backup.stamp}:
            return backup.path
    raise NotFoundError(
        f"{folder} has no profile {pipeline}. `insight rollback {folder.name} --list` shows those it has."
    )


def read_profile(path: Path) -> Profile:
    """The current profile or a backup, of either version."""
    if (name := _NAME.fullmatch(path.name)) and name.group(1) == V2:
        folder = path.parent.parent
        return read_v2_profile(path, folder.parent.name, folder.name)
    if profile := read_document(path, Profiles).scene():
        return profile
    raise DamagedFileError(f"{path} holds no group-chat profile. Run `insight sweep --rebuild`.")


def back_up(folder: Path, successor: bytes, now: float, *, only_v2: bool = False) -> None:
    """Keep the profile that `successor` is about to replace, unless it is the same or damaged."""
    path = folder / PROFILES_FILE
    if not path.exists() or (content := path.read_bytes()) == successor:
        return
    version = version_of(content)
    if version == V2 or (version and not only_v2):
        keep(folder, version, content, now)


def keep(folder: Path, version: str, content: bytes, moment: float) -> None:
    """Add a backup, under the first free stamp from `moment` on."""
    taken = {backup.stamp for backup in list_backups(folder)}
    stamp = next(stamp for late in count() if (stamp := _stamp(moment + late)) not in taken)
    write_if_changed(folder / _FOLDER / f"profiles-{version}-{stamp}.json", content)


def prune(folder: Path, settings: ProfileSettings, pinned: Collection[str | None], now: float) -> int:
    """Delete the backups that are too old or too many, but never a pinned one. Returns how many went."""
    oldest_kept, deleted = _stamp(max(0, now - settings.history_days * DAY)), 0
    for newer, backup in enumerate(reversed(list_backups(folder))):
        is_v2 = backup.version == V2
        surplus = newer >= settings.max_backups and not is_v2
        is_pinned = backup.stamp in pinned or (is_v2 and V2 in pinned)
        if (backup.stamp < oldest_kept or surplus) and not is_pinned:
            backup.path.unlink()
            deleted += 1
    return deleted


def version_of(content: bytes) -> str | None:
    """None if it reads as neither."""
    for version, model in ((CURRENT, Profiles), (V2, V2Profiles)):
        try:
            model.model_validate_json(content)
        except ValidationError:
            continue
        return version
    return None


def _stamp(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime(_STAMP)
