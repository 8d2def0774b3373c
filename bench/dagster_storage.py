"""Dagster's storage, day by day: python -m bench.dagster_storage [--groups N] [--active N] [--days N]

Every run is a real one, launched by its schedule at the time that its cron names, on a moving clock.
The active groups speak once in each six hours, so every sweep reports them. Each day some of them fall
silent and others wake, which leaves last materializations in every day's runs.
"""

import argparse
import os
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import dagster as dg
from sqlalchemy import text

from bench.measure import environment, report, scratch_home
from insight_assets.launching import launcher
from insight_core.base.clock import DAY, HOUR
from insight_core.base.home import Home
from insight_core.base.settings.housekeeping import HousekeepingSettings
from insight_core.db.schema import metadata
from insight_core.pipeline.stages import STAGES
from insight_core.workspace import Workspace
from resources.database import Database
from resources.instance.event_log import EventLog
from tests.support.pipeline import Pipeline
from tests.support.scripted_llm import ScriptedLlm
from tests.support.simulation import MIDNIGHT, TICK, Clock, Talk, is_due, scripted_answer

TICKS_A_SWEEP = 6 * HOUR // TICK
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class QuietPipeline(Pipeline):
    def run(self, job="sweep", config=None, **options):
        result = super().run(job, (config or {}) | QUIET, **options)
        if not result.success:
            raise SystemExit(f"A run of {job} failed")
        return result


def megabytes(home: Home, instance: dg.DagsterInstance) -> float:
    size = sum(path.stat().st_blocks * 512 for path in Path(home.dagster).rglob("*"))
    with EventLog(instance).connect() as connection:
        if connection.dialect.name == "postgresql":
            tables = text("SELECT relname, pg_total_relation_size(relid) FROM pg_stat_user_tables")
            size += sum(taken for name, taken in connection.execute(tables) if name not in metadata.tables)
    return size / 1e6


def live_through(size: argparse.Namespace, workspace: Workspace, clock: Clock, pipeline: Pipeline) -> None:
    groups = [Talk(workspace, str(500_000 + number)) for number in range(size.groups)]
    for group in groups:
        group.speak(size.messages)
    pipeline.run()
    report(
        f"After the first sweep of {size.groups:,} groups",
        f"{megabytes(workspace.home, pipeline.instance):.0f} MB",
    )

    schedules = pipeline.definitions.get_repository_def().schedule_defs
    real_times, peaks, growth = {}, [], []
    for day in range(size.days):
        first = day * size.active // 5
        active = [groups[number % size.groups] for number in range(first, first + size.active)]
        for tick in range(DAY // TICK):
            if len(peaks) == size.days:
                break
            clock.now = MIDNIGHT + day * DAY + tick * TICK
            real_times[clock.now] = time.time()
            for group in active[tick % TICKS_A_SWEEP :: TICKS_A_SWEEP]:
                group.speak(size.messages)
                group.expose()
            for schedule in (each for each in schedules if is_due(each.cron_schedule, clock.now)):
                if schedule.job_name == "sweep":
                    pipeline.tick_sensor("exposure_settlement")
                if schedule.job_name != "housekeeping":
                    pipeline.tick_schedule(schedule.name)
                    continue
                # Dagster stamps its runs with the real time.
                then = real_times.get(clock.now - size.run_days * DAY, 0)
                os.environ["INSIGHT_HOUSEKEEPING__RUN_DAYS"] = str((time.time() - then) / DAY)
                peaks.append(megabytes(workspace.home, pipeline.instance))
                pipeline.tick_schedule(schedule.name)
                growth.append(megabytes(workspace.home, pipeline.instance))
                runs = pipeline.instance.get_runs_count()
                report(
                    f"Day {day + 1}, before and after housekeeping",
                    f"{peaks[-1]:.0f} and {growth[-1]:.0f} MB, {runs} runs left",
                )

    report(f"Largest, keeping runs for {size.run_days} days", f"{max(peaks):.0f} MB")
    if 0 < size.run_days < (usual := HousekeepingSettings().run_days) and len(peaks) > 1:
        a_day = peaks[1] - growth[0]  # nothing had been deleted, so no freed page hid any of it
        report(
            f"For {usual:g} days, extrapolated at {a_day:.0f} MB a day",
            f"{max(peaks) + (usual - size.run_days) * a_day:.0f} MB",
        )
    pipeline.instance.wipe_asset_cached_status([dg.AssetKey(asset) for asset in STAGES])
    green = pipeline.colours().count("green")
    report("Green partitions, with the status cache rebuilt", f"{green:,} of {size.groups:,}")
    if not pipeline.all_green():
        raise SystemExit("A partition lost its status")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", type=int, default=1024)
    parser.add_argument("--active", type=int, default=200)
    parser.add_argument("--messages", type=int, default=12, help="each time that a group speaks")
    parser.add_argument("--days", type=int, default=11)
    parser.add_argument("--run-days", type=int, default=int(HousekeepingSettings().run_days))
    parser.add_argument("--database-url", help="an empty PostgreSQL database")
    arguments, moving, opened = parser.parse_args(), Clock(), Database.open
    with scratch_home() as scratch, ScriptedLlm(scripted_answer) as llm:
        chosen = llm.environment | {"INSIGHT_MODE": "reply"}
        chosen |= {"INSIGHT_DATABASE_URL": arguments.database_url} if arguments.database_url else {}
        with (
            patch.dict(os.environ, environment(scratch, chosen), clear=True),
            patch.object(Database, "open", lambda database: replace(opened(database), clock=moving)),
            replace(Workspace.open(scratch), clock=moving) as ours,
            launcher(scratch) as dagster,
        ):
            live_through(arguments, ours, moving, QuietPipeline(scratch, dagster.instance))
