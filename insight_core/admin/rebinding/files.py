"""The files of a rebind. A folder in transit is marked, and a marked one that no group owns is a spare."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from insight_core.base.files import write_if_changed
from insight_core.base.home import Home
from insight_core.base.settings.learning import CURRENT, V2
from insight_core.db.chats import all_groups
from insight_core.pipeline.stages import STAGES
from insight_core.style.backups import keep, list_backups, version_of
from insight_core.style.documents import PROFILES_FILE, Profiles
from insight_core.style.v2_profiles import V2Profiles
from insight_core.workspace import Workspace

if TYPE_CHECKING:
    from insight_core.admin.rebinding.rows import Move

_MARK = ".rebinding"


def copy_folder(workspace: Workspace, move: Move) -> None:
    """Copy what cannot be built again from the database, with the ids in it changed."""
    source, target = workspace.folder(move.before), workspace.folder(move.after)
    write_if_changed(source / _MARK, b"")
    write_if_changed(target / _MARK, b"")
    backups = list_backups(source)
    present = {backup.path.read_bytes() for backup in list_backups(target)}
    profiles = {backup.path: backup.moment for backup in backups}
    profiles |= {
        path: workspace.clock() for path in source.glob(PROFILES_FILE) if version_of(path.read_bytes()) == V2
    }
    for path, moment in profiles.items():
        content = path.read_bytes()
        version = version_of(content)
        if version and (moved := _with_new_ids(content, version, move)) not in present:
            keep(target, version, moved, moment)
    rebuilt = {source / stage.file for stage in STAGES.values()}
    for path in set(filter(Path.is_file, source.rglob("*"))) - rebuilt - profiles.keys():
        if not (copy := target / path.relative_to(source)).exists():
            write_if_changed(copy, path.read_bytes())


def marked_folders(home: Home) -> set[Path]:
    return {mark.parent for mark in home.groups.glob(f"*/*/{_MARK}")}


def clear_moved_folders(workspace: Workspace) -> None:
    """The caller holds the erasure lock, as a rebind does throughout."""
    with workspace.store.read() as connection:
        owned = {workspace.folder(chat) for chat in all_groups(connection)}
    marked = marked_folders(workspace.home)
    for folder in marked & owned:
        (folder / _MARK).unlink()
    for folder in marked - owned:
        # The mark goes last, so that a second call finds what a first left.
        for path in set(filter(Path.is_file, folder.rglob("*"))) - {folder / _MARK}:
            path.unlink()
        shutil.rmtree(folder)
        if not any(folder.parent.iterdir()):
            folder.parent.rmdir()


def _with_new_ids(content: bytes, version: str, move: Move) -> bytes:
    ids = {"bot_id": move.after.bot_id, "group_id": move.after.group_id}
    if version == CURRENT:
        entries = Profiles.model_validate_json(content).model_dump(mode="json")["profiles"]
        renamed = [_with_new_examples(entry, move) | ids for entry in entries]
        return Profiles.model_validate({"profiles": renamed}).model_dump_json().encode()
    own = [
        each
        for each in V2Profiles.model_validate_json(content).profiles
        if each.group_id == move.before.group_id
    ]
    return V2Profiles(profiles=[each.model_copy(update=ids) for each in own]).model_dump_json().encode()


def _with_new_examples(entry: dict[str, Any], move: Move) -> dict[str, Any]:
    for pair in entry["direct_pairs"]:
        pair["source_example_id"] = move.example(pair["source_example_id"])
    for item in (*entry["behavior_patterns"], *entry["continuation_patterns"], *entry["direct_triggers"]):
        item["source_example_ids"] = [*map(move.example, item["source_example_ids"])]
    return entry
