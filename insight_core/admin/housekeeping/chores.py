"""One round of housekeeping. Every chore can be repeated, and one that fails stops no other."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from insight_core.admin.housekeeping import files, rows
from insight_core.base.errors import InsightError, describe
from insight_core.db.chats import all_groups
from insight_core.workspace import Workspace


@dataclass
class Tidied:
    deleted: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)


Chore = Callable[[Workspace], int]  # returns how many things it deleted

_CHORES: Mapping[str, Chore] = {
    "decisions": rows.prune_decisions,  # first, as they hold on to exposures
    "exposures": rows.prune_exposures,
    "usage_rows": rows.prune_usage,
    "openings": rows.prune_openings,
    "archives": files.prune_archives,
    "drafts": files.prune_drafts,
    "locks": files.prune_locks,
}


def tidy_up(workspace: Workspace) -> Tidied:
    with workspace.store.read() as connection:
        groups = all_groups(connection)
    chores: list[tuple[str, Chore]] = [
        *_CHORES.items(),
        *(("profile_backups", partial(files.prune_profile_backups, chat=chat)) for chat in groups),
    ]
    tidied = Tidied()
    for name, chore in chores:
        try:
            tidied.deleted[name] += chore(workspace)
        except (InsightError, OSError) as error:
            tidied.problems.append(f"{name}: {describe(error)}")
    return tidied
