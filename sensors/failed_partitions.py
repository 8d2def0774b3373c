"""Retries the groups that failed in a shared run."""

import dagster as dg

from insight_core.sweep.planning import groups_to_retry
from resources.database import Database
from resources.sweep_config import SWEEP_JOB


@dg.sensor(job_name=SWEEP_JOB, minimum_interval_seconds=60, default_status=dg.DefaultSensorStatus.RUNNING)
def failed_partitions(database: Database) -> list[dg.RunRequest] | dg.SkipReason:
    """Gives each a run of its own. If that fails too, exactly that partition turns red."""
    with database.open() as workspace:
        requests = [dg.RunRequest(partition_key=chat.key) for chat in groups_to_retry(workspace)]
    return requests or dg.SkipReason("No group is due a retry.")
