"""Erasing members from one chat. Their messages go last, so that a second call finds what a first left."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

from insight_core.admin.review import withdraw_messages
from insight_core.base.messages.private import private_peer
from insight_core.base.messages.times import latest_believable
from insight_core.base.settings.learning import CURRENT, V2
from insight_core.db import traces
from insight_core.db.chats import Chat
from insight_core.db.erased_names import add_erased_names, names_of
from insight_core.db.erasures import account_digest, refuse_through
from insight_core.db.progress import revise
from insight_core.db.rulings import Ruling, read_rulings, remove_rulings
from insight_core.pipeline.rebuild import rebuild_under_lock
from insight_core.pipeline.stages import undeferred
from insight_core.style.backups import list_backups, version_of
from insight_core.style.documents import PROFILES_FILE
from insight_core.style.scrubbing import Traces, scrub
from insight_core.workspace import Workspace


def erase_from_chat(workspace: Workspace, chat: Chat, accounts: Collection[str]) -> Counter[str]:
    with workspace.store.read() as connection:
        found = traces.find_presence(connection, chat, accounts)
        names = names_of(connection, chat, accounts) if found else []
    counts = Counter(messages=len(found.said), replies=len(found.replies), mentions=len(found.mentions))
    if found:
        with workspace.store.write() as connection:
            # The platform's clock may be ahead of ours, but a wrong stamp must not outlast an opt-in.
            through = min(found.newest_time, latest_believable(workspace.clock()))
            refuse_through(connection, [*map(account_digest, accounts)], through)
            add_erased_names(connection, chat.group_id, names)
        # Our replies stay as blank rows, by which a second import knows them.
        counts["pairs"] = withdraw_messages(workspace, chat, found.said | found.replies)
    folder = workspace.folder(chat)
    if not private_peer(chat.group_id) and folder.exists() and (found or _v2_files(folder)):
        counts["backups"] = _clean_files(workspace, chat, accounts)
    traces.remove_mentions(workspace.store, chat, found.mentions, accounts)
    traces.delete_messages(workspace.store, chat, found.said)
    if private_peer(chat.group_id) in accounts:
        with workspace.store.write() as connection:
            traces.disown_chat(connection, chat)
    return counts


def _v2_files(folder: Path) -> set[Path]:
    """A v2 profile names no authors and holds every group, so anyone's words may be in it."""
    in_use = {path for path in folder.glob(PROFILES_FILE) if version_of(path.read_bytes()) == V2}
    return in_use | {backup.path for backup in list_backups(folder) if backup.version == V2}


def _clean_files(workspace: Workspace, chat: Chat, accounts: Collection[str]) -> int:
    """Returns how many backups went whole."""
    folder = workspace.folder(chat)
    with workspace.lock(chat):
        traceable = {backup.path for backup in list_backups(folder) if backup.version == CURRENT}
        for path in traceable:
            scrub(path, Traces(example_ids=(), texts=(), user_ids=accounts))
        untraceable = _v2_files(folder) | (set(filter(Path.is_file, folder.glob("backups/**/*"))) - traceable)
        for path in (*untraceable, *folder.glob(".*.tmp")):
            path.unlink()
        with workspace.store.write() as connection:
            pins = read_rulings(connection, chat.id)[Ruling.PIN]
            left = {CURRENT, *(backup.stamp for backup in list_backups(folder))}
            remove_rulings(connection, chat.id, {Ruling.PIN: pins - left})
            revise(connection, chat.id)
        rebuild_under_lock(workspace, chat, undeferred(), keep_history=False)
    return len(untraceable)
