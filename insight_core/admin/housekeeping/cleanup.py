"""One round of housekeeping. Every task can be repeated, and one that fails stops no other."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import Connection

from insight_core.admin.housekeeping import files
from insight_core.admin.review import pinned
from insight_core.base.clock import DAY, day_of
from insight_core.base.errors import InsightError, describe
from insight_core.db import Store, expiring
from insight_core.db.chats import Chat, all_groups
from insight_core.db.decisions import KEPT_DAYS
from insight_core.style import backups
from insight_core.workspace import Workspace


@dataclass
class Tidied:
    deleted: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)


def tidy_up(workspace: Workspace) -> Tidied:
    home, store, kept, now = (
        workspace.home,
        workspace.store,
        workspace.settings.housekeeping,
        workspace.clock(),
    )
    first_day = day_of(max(0, now - kept.usage_days * DAY), workspace.settings.timezone)
    with store.read() as connection:
        groups = all_groups(connection)
    # Each returns how many things it deleted. Decisions go first, as they hold on to exposures.
    tasks: list[tuple[str, Callable[[], int]]] = [
        ("decisions", partial(_drain, store, expiring.delete_decisions, now - KEPT_DAYS * DAY)),
        ("exposures", partial(_drain, store, expiring.delete_exposures, now - kept.exposure_days * DAY)),
        ("usage_rows", partial(_drain, store, expiring.delete_usage, first_day)),
        ("openings", partial(_drain, store, expiring.delete_openings)),
        ("archives", partial(files.prune_archives, home, kept, now)),
        ("drafts", partial(files.prune_drafts, home, now)),
        ("locks", partial(files.prune_locks, home, now)),
        *(("profile_backups", partial(_prune_profile_backups, workspace, chat)) for chat in groups),
    ]
    tidied = Tidied()
    for name, task in tasks:
        try:
            tidied.deleted[name] += task()
        except (InsightError, OSError) as error:
            tidied.problems.append(f"{name}: {describe(error)}")
    return tidied


def _drain[*Ts](store: Store, delete_some: Callable[[Connection, *Ts], int], *arguments: *Ts) -> int:
    def one_transaction() -> int:
        with store.write() as connection:
            return delete_some(connection, *arguments)

    return sum(iter(one_transaction, 0))


def _prune_profile_backups(workspace: Workspace, chat: Chat) -> int:
    """A rebuild does the same, but a quiet group has none."""
    folder = workspace.folder(chat)
    if not backups.list_backups(folder):
        return 0
    settings = workspace.settings.for_group(chat.group_id)
    with workspace.lock(chat):
        pins = {pinned(workspace, chat), settings.active_pipeline}
        return backups.prune(folder, settings.profile, pins, workspace.clock())
