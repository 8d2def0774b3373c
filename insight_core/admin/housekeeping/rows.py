"""The rows that nothing reads any more."""

from collections.abc import Callable

from sqlalchemy import Connection

from insight_core.base.clock import DAY, day_of
from insight_core.db import expiring
from insight_core.db.decisions import KEPT_DAYS
from insight_core.workspace import Workspace


def prune_decisions(workspace: Workspace) -> int:
    before = workspace.clock() - KEPT_DAYS * DAY
    return _drain(workspace, lambda connection: expiring.delete_decisions(connection, before))


def prune_exposures(workspace: Workspace) -> int:
    before = workspace.clock() - workspace.settings.housekeeping.exposure_days * DAY
    return _drain(workspace, lambda connection: expiring.delete_exposures(connection, before))


def prune_usage(workspace: Workspace) -> int:
    settings = workspace.settings
    first_day = day_of(max(0, workspace.clock() - settings.housekeeping.usage_days * DAY), settings.timezone)
    return _drain(workspace, lambda connection: expiring.delete_usage(connection, first_day))


def prune_openings(workspace: Workspace) -> int:
    return _drain(workspace, expiring.delete_openings)


def _drain(workspace: Workspace, delete_some: Callable[[Connection], int]) -> int:
    def one_transaction() -> int:
        with workspace.store.write() as connection:
            return delete_some(connection)

    return sum(iter(one_transaction, 0))
