"""The jobs and schedules of the memory assets. A bot with nothing to read or sum up gets no run."""

from collections.abc import Callable
from functools import partial

import dagster as dg

from insight_assets.memory.assets import (
    MEMORY_ASSETS,
    PAID_MEMORY_JOB,
    ExtractionConfig,
    MemoryConfig,
    chapters,
    diaries,
    memory_events,
)
from insight_core.admin.memories import known_bots
from insight_core.base.settings import Settings
from insight_core.models.memories import Layer
from insight_core.pipeline.memory.summaries import unwritten
from insight_core.pipeline.memory.turns import can_extract
from insight_core.workspace import Workspace
from resources.database import Database
from resources.instance.partition_keys import register_bots
from resources.llm import PAID

extract_job = dg.define_asset_job("extract", [memory_events])
diary_job = dg.define_asset_job("write_diaries", [diaries])
chapter_job = dg.define_asset_job("write_chapters", [chapters])
MEMORY_JOBS = [extract_job, diary_job, chapter_job]
paid_memory_job = dg.define_asset_job(
    PAID_MEMORY_JOB,
    MEMORY_ASSETS,
    description="Sends a bot's waiting messages, days and weeks to the LLM, within the budget.",
    run_tags=PAID,
)


def memory_schedules(settings: Settings) -> list[dg.ScheduleDefinition]:
    def schedule(
        job: str, cron: str, op: str, config: dg.Config, is_due: Callable[[Workspace, str], object]
    ) -> dg.ScheduleDefinition:
        @dg.schedule(
            name=f"{job}_schedule",
            job_name=job,
            cron_schedule=cron,
            execution_timezone=settings.timezone.key,
            default_status=dg.DefaultScheduleStatus.RUNNING,
        )
        def tick(
            context: dg.ScheduleEvaluationContext, database: Database
        ) -> list[dg.RunRequest] | dg.SkipReason:
            with database.open() as workspace:
                due = [bot_id for bot_id in known_bots(workspace) if is_due(workspace, bot_id)]
            register_bots(context.instance, due)
            run_config = dg.RunConfig(ops={op: config})
            requests = [
                dg.RunRequest(run_config=run_config, partition_key=bot_id, tags=PAID) for bot_id in due
            ]
            return requests or dg.SkipReason("No bot has anything waiting.")

        return tick

    cadence, paid = settings.memory, MemoryConfig(call_llm=True)
    patient = ExtractionConfig(call_llm=True, send_partial=False)
    return [
        schedule(extract_job.name, cadence.extract_cron, "memory_events", patient, can_extract),
        schedule(diary_job.name, cadence.diary_cron, "diaries", paid, partial(unwritten, layer=Layer.DIARY)),
        schedule(
            chapter_job.name, cadence.chapter_cron, "chapters", paid, partial(unwritten, layer=Layer.CHAPTER)
        ),
    ]
