"""Forgetting a member. The request is stored first, and every step after it can be run again."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial

from insight_core.admin.erasure.chats import erase_from_chat
from insight_core.admin.erasure.copies import clean_copies
from insight_core.admin.erasure.ledger import missing_erasures, read_ledger, write_ledger
from insight_core.admin.erasure.naming import check_account
from insight_core.admin.rebinding.files import clear_moved_folders
from insight_core.base.errors import InputError
from insight_core.base.home import ERASURE_LOCK as ERASURE_LOCK
from insight_core.base.messages.ids import check_user_id
from insight_core.db import erasures, traces
from insight_core.db.chats import all_chats, bot_accounts
from insight_core.db.erasures import Erasure, account_digest
from insight_core.db.memories import accounts_of
from insight_core.db.opt_outs import remove_opt_outs
from insight_core.db.rulings import disown_rulings
from insight_core.db.usage import forget_member_usage
from insight_core.memory.forgetting import PORTRAITS_LOCK, delete_portraits, erase_memories, of_people
from insight_core.workspace import Workspace

_COUNTED = ("messages", "replies", "mentions", "pairs", "memories", "exposures", "usage", "links", "backups")


def forget(workspace: Workspace, user_id: str) -> dict[str, int]:
    """Erase this account and those linked to it, under every bot. Returns how much went, by kind."""
    check_account(workspace, user_id)
    with workspace.home.lock(ERASURE_LOCK):
        _take_up_missing(workspace)
        _begin(workspace, user_id)
        counts = _finish(workspace)
    return {kind: counts[kind] for kind in _COUNTED}


def request_erasure(workspace: Workspace, user_id: str) -> None:
    """For a member's own request, which needs no check of who is meant. `finish_erasures` carries it out."""
    with workspace.home.lock(ERASURE_LOCK):
        _begin(workspace, user_id)


def opt_in(workspace: Workspace, user_id: str) -> bool:
    """Record what this account says from now on. False if it had not opted out."""
    check_user_id(user_id)
    with workspace.home.lock(ERASURE_LOCK):
        _take_up_missing(workspace)
        _finish(workspace)
        with workspace.store.write() as connection:
            lifted = erasures.lift_erasure(connection, user_id, workspace.chat_time())
            was_waiting = remove_opt_outs(connection, [user_id]) > 0
        if lifted:
            with workspace.store.read() as connection:
                write_ledger(workspace.home, connection)
    return lifted or was_waiting


def finish_erasures(workspace: Workspace) -> None:
    """Finish any that was cut short, and repeat those that a restored database lacks. Cheap if none."""
    if erasures_due(workspace):
        with workspace.home.lock(ERASURE_LOCK):
            _take_up_missing(workspace)
            _finish(workspace)


def erasures_due(workspace: Workspace, also: Sequence[Erasure] = ()) -> bool:
    listed = [*read_ledger(workspace.home), *also]
    with workspace.store.read() as connection:
        return erasures.any_unfinished(connection) or bool(missing_erasures(listed, connection))


def erase_from_copy(copy: Workspace, listed: Sequence[Erasure]) -> bool:
    """Apply these erasures to an older copy of a home. False if it lacked none."""
    if due := erasures_due(copy, listed):
        _take_up_missing(copy, listed)
        _finish(copy)
    return due


def _begin(workspace: Workspace, user_id: str) -> None:
    with workspace.store.write() as connection:
        if user_id in (bots := bot_accounts(connection)):
            raise InputError("That is one of this deployment's own bot accounts, not a member.")
        for account in set(accounts_of(connection, user_id)) - bots:
            erasure = Erasure(account_digest(account), int(workspace.chat_time()) - 1)
            erasures.begin_erasure(connection, erasure, account)


def _take_up_missing(workspace: Workspace, also: Sequence[Erasure] = ()) -> None:
    with workspace.store.read() as connection:
        if not (missing := missing_erasures([*read_ledger(workspace.home), *also], connection)):
            return
        user_ids = {account_digest(user_id): user_id for user_id in traces.known_accounts(connection)}
    for erasure in missing:
        with workspace.store.write() as connection:
            # The digest names nobody, but has the files that name no authors cleared all the same.
            erasures.begin_erasure(connection, erasure, user_ids.get(erasure.account, erasure.account))


def _finish(workspace: Workspace) -> Counter[str]:
    with workspace.store.read() as connection:
        if not erasures.any_unfinished(connection):
            return Counter()
        accounts = erasures.accounts_being_erased(connection)
    counts = _erase(workspace, accounts) if accounts else Counter()
    with workspace.store.write() as connection:
        erasures.note_rows_gone(connection)
    with workspace.store.read() as connection:
        write_ledger(workspace.home, connection)
    workspace.store.purge_deleted()
    counts["backups"] += clean_copies(workspace, partial(erase_from_copy, listed=read_ledger(workspace.home)))
    with workspace.store.write() as connection:
        erasures.note_finished(connection)
    return counts


def _erase(workspace: Workspace, accounts: Collection[str]) -> Counter[str]:
    clear_moved_folders(workspace)  # what a killed rebind left belongs to no chat
    counts = Counter(memories=erase_memories(workspace.home, workspace.store, of_people(accounts)))
    with workspace.home.lock(PORTRAITS_LOCK):
        delete_portraits(workspace.home, accounts)
    with workspace.store.read() as connection:
        chats = all_chats(connection)
    for chat in chats:
        counts += erase_from_chat(workspace, chat, accounts)
    counts["exposures"] = traces.disown_exposures(workspace.store, accounts)
    for account in accounts:
        with workspace.store.write() as connection:
            counts["usage"] += forget_member_usage(connection, account, workspace.today())
    with workspace.store.write() as connection:
        remove_opt_outs(connection, accounts)
        disown_rulings(connection, accounts)
        counts["links"] = traces.delete_links(connection, accounts)
    return counts
