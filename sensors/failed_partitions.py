"""Retries the groups that failed in a shared run, and closes the runs that were killed."""

import dagster as dg

from insight_core.base.home import Home
from insight_core.pipeline.planning import groups_to_retry
from resources.database import Database
from resources.instance.liveness import unattended_runs
from resources.sweep_config import SWEEP_JOB


@dg.sensor(job_name=SWEEP_JOB, minimum_interval_seconds=60, default_status=dg.DefaultSensorStatus.RUNNING)
def failed_partitions(
    context: dg.SensorEvaluationContext, database: Database
) -> list[dg.RunRequest] | dg.SkipReason:
    """Gives each a run of its own. If that fails too, exactly that partition turns red."""
    _fail_killed_runs(context, database.artifacts.home)
    with database.open() as workspace:
        requests = [dg.RunRequest(partition_key=chat.key) for chat in groups_to_retry(workspace)]
    return requests or dg.SkipReason("No group is due a retry.")


def _fail_killed_runs(context: dg.SensorEvaluationContext, home: Home) -> None:
    """Left as started, they would keep their places in the run queue for hours."""
    # A live run holds no lock for a moment after each step, so it takes two ticks in a row.
    suspects = (context.cursor or "").split()
    runs = unattended_runs(context.instance, home)
    for run in runs:
        if run.run_id in suspects:
            context.instance.report_run_failed(run, "Its process is gone. The next sweep takes up its work.")
    context.update_cursor(" ".join(run.run_id for run in runs))
