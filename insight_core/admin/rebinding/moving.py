"""Moving a group's or a bot's data to another id.

Files are copied first, the rows move in one transaction, and only then do the old files go. After a crash
the data is whole under one id or the other, and the same call finishes the work.
"""

from collections.abc import Callable

from sqlalchemy import Connection

from insight_core.admin.rebinding import rows
from insight_core.admin.rebinding.files import clear_moved_folders, copy_folder, marked_folders
from insight_core.admin.retractions import finish_retractions
from insight_core.base.errors import InputError, NotFoundError
from insight_core.base.home import ERASURE_LOCK
from insight_core.base.messages.ids import check_folder_id
from insight_core.db.chats import all_groups, bot_accounts, find_chat, get_group, local_bots
from insight_core.db.memories import remembering_bots
from insight_core.pipeline.memory.portraits import write_portraits
from insight_core.pipeline.rebuild import rebuild_under_lock
from insight_core.pipeline.stages import STAGES
from insight_core.workspace import Workspace


def rebind_group(workspace: Workspace, old: str, new: str) -> None:
    if old in workspace.settings.groups and new not in workspace.settings.groups:
        raise InputError(f"The settings have [groups.{old}] but no [groups.{new}]. Rename or copy it first.")

    def move(connection: Connection) -> list[rows.Move]:
        if find_chat(connection, old) is None and any(
            each.name == old for each in marked_folders(workspace.home)
        ):
            return []  # an earlier call moved the rows, and was cut short
        return [rows.move_group(connection, get_group(connection, old), new)]

    _rebind(workspace, old, new, move, bot_ids=[])


def rebind_bot(workspace: Workspace, old: str, new: str) -> None:
    def move(connection: Connection) -> list[rows.Move]:
        if old in local_bots(connection) | remembering_bots(connection):
            return rows.move_bot(connection, old, new)
        if old in bot_accounts(connection) and (
            marked_folders(workspace.home) or new in local_bots(connection)
        ):
            return []  # an earlier call moved the rows
        raise NotFoundError(f"No bot {old}. `insight status` lists each group's bot.")

    _rebind(workspace, old, new, move, bot_ids=[old, new])


def _rebind(
    workspace: Workspace,
    old: str,
    new: str,
    move: Callable[[Connection], list[rows.Move]],
    bot_ids: list[str],
) -> None:
    check_folder_id("OLD", old)
    check_folder_id("NEW", new)
    if old.casefold() == new.casefold():  # some file systems would give both one folder
        raise InputError("OLD and NEW must differ, by more than case.")
    home = workspace.home
    with home.alone("rebind"), home.lock(ERASURE_LOCK):
        with workspace.store.write() as connection:
            for each in move(connection):
                copy_folder(workspace, each)
        finish_retractions(workspace)
        marked = marked_folders(home)
        with workspace.store.read() as connection:
            moved = [chat for chat in all_groups(connection) if workspace.folder(chat) in marked]
        for chat in moved:
            with workspace.lock(chat):
                rebuild_under_lock(workspace, chat, STAGES, keep_history=False)
        for bot_id in bot_ids:
            write_portraits(workspace, bot_id)
        clear_moved_folders(workspace)
