"""Pruning what would otherwise grow for ever."""

import time

import dagster as dg

from insight_core.admin.housekeeping import tidy_up
from insight_core.base.clock import DAY
from insight_core.base.settings import Settings, load_settings
from resources.artifacts import ArtifactFolder
from resources.database import Database
from resources.instance.liveness import attending
from resources.instance.pruning import prune_history

Deleted = dg.Output[None]


@dg.op(out=dg.Out(dg.Nothing))
def prune_dagster_history(context: dg.OpExecutionContext, artifacts: ArtifactFolder) -> Deleted:
    """Old runs with their events, logs and files. Every partition and check keeps its status."""
    from insight_assets.definitions import build_definitions  # which imports this module

    home = artifacts.home
    before = time.time() - load_settings(home).housekeeping.run_days * DAY
    with attending(context.instance, context.run.run_id, home), home.lock("housekeeping"):
        return dg.Output(None, metadata=prune_history(context.instance, build_definitions(home), before))


@dg.op(out=dg.Out(dg.Nothing))
def prune_by_products(context: dg.OpExecutionContext, database: Database) -> Deleted:
    """Old backups, settled exposures, decisions, usage rows, and what killed processes left behind."""
    with database.open() as workspace, attending(context.instance, context.run.run_id, workspace.home):
        tidied = tidy_up(workspace)
    if tidied.problems:
        raise dg.Failure(tidied.problems[0], {**tidied.deleted, "problems": len(tidied.problems)})
    return dg.Output(None, metadata=dict(tidied.deleted))


# Neither step waits for the other, so one that fails every day cannot fill the disk with the other's share.
@dg.job(description="Delete old runs, backups and by-products.")
def housekeeping() -> None:
    prune_dagster_history()
    prune_by_products()


def housekeeping_definitions(settings: Settings) -> dg.Definitions:
    schedule = dg.ScheduleDefinition(
        name="housekeeping_schedule",
        cron_schedule=settings.housekeeping.cron,
        job=housekeeping,
        execution_timezone=settings.timezone.key,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    return dg.Definitions(jobs=[housekeeping], schedules=[schedule])
