"""Gives each new group its partition and its first sweep."""

import dagster as dg

from insight_core.pipeline.planning import never_swept
from resources.database import Database
from resources.instance.partition_keys import register
from resources.llm import PAID
from resources.sweep_config import unattended_sweep


def new_groups_sensor(job: str) -> dg.SensorDefinition:
    @dg.sensor(job_name=job, minimum_interval_seconds=60, default_status=dg.DefaultSensorStatus.RUNNING)
    def new_groups(context: dg.SensorEvaluationContext, database: Database) -> dg.RunRequest | dg.SkipReason:
        """Sweeps a group as soon as it is first seen, so that nobody waits six hours for a result."""
        newest_seen = int(context.cursor or 0)
        with database.open() as workspace:
            new = [chat for chat in never_swept(workspace) if chat.id > newest_seen][
                : workspace.settings.sweep.max_groups
            ]
        if not new:
            return dg.SkipReason("No new group.")
        register(context.instance, new)
        context.update_cursor(str(new[-1].id))
        return dg.RunRequest(run_config=unattended_sweep(job, new), tags=PAID)

    return new_groups
