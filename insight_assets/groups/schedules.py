"""Schedules, all on by default. A tick with nothing to do launches no run."""

import dagster as dg

from insight_assets.groups.jobs import refresh_job, tune_job
from insight_core.admin.erasure.upkeep import deletions_due
from insight_core.base.settings import Settings
from insight_core.pipeline.options import SweepOptions
from insight_core.pipeline.planning import due_for_refresh, due_for_sweep
from resources.database import Database
from resources.llm import PAID
from resources.sweep_config import SweepConfig, sweep_job_name, unattended_sweep

_ON = dg.DefaultScheduleStatus.RUNNING


def schedules(settings: Settings) -> list[dg.ScheduleDefinition]:
    zone, cadence, job = settings.timezone.key, settings.sweep, sweep_job_name(settings)

    @dg.schedule(cron_schedule=cadence.cron, job_name=job, execution_timezone=zone, default_status=_ON)
    def sweep_schedule(
        context: dg.ScheduleEvaluationContext, database: Database
    ) -> dg.RunRequest | dg.SkipReason:
        """Sweeps the groups with new messages, or with pairs waiting and a share of the budget."""
        with database.open() as workspace:
            if workspace.settings.pallas.database_url:
                # A pull can outlast a tick, so the run makes it, and then finds what is due.
                config = unattended_sweep(job, [], pull_first=True)
                return dg.RunRequest(run_key=_slot(context), run_config=config, tags=PAID)
            due = due_for_sweep(workspace, SweepOptions())[: cadence.max_groups]
            if not (due or deletions_due(workspace)):
                return dg.SkipReason("No group has anything new or pending.")
        return dg.RunRequest(run_key=_slot(context), run_config=unattended_sweep(job, due), tags=PAID)

    @dg.schedule(
        cron_schedule=cadence.refresh_cron, job=refresh_job, execution_timezone=zone, default_status=_ON
    )
    def refresh_schedule(
        context: dg.ScheduleEvaluationContext, database: Database
    ) -> dg.RunRequest | dg.SkipReason:
        """Recounts the groups with new messages."""
        with database.open() as workspace:
            keys = [chat.key for chat in due_for_refresh(workspace)]
        if not keys:
            return dg.SkipReason("No group has new messages.")
        config = SweepConfig(groups=keys, explain_slang=True)
        return dg.RunRequest(run_key=_slot(context), run_config=config.as_run_config())

    tune_schedule = dg.ScheduleDefinition(
        name="tune_schedule",
        cron_schedule=cadence.tune_cron,
        job=tune_job,
        execution_timezone=zone,
        default_status=_ON,
    )
    return [sweep_schedule, refresh_schedule, tune_schedule]


def _slot(context: dg.ScheduleEvaluationContext) -> str:
    return context.scheduled_execution_time.isoformat()
