"""The sweep as a job of several steps, which Celery workers take. It reports the same assets and checks."""

import json
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import dagster as dg

from insight_assets.external import row_counts
from insight_assets.groups.checks import CheckTally
from insight_assets.groups.fleet import fleet_news
from insight_assets.groups.sweeping import group_events, log_failures, log_holdups, take_groups
from insight_core.admin.erasure.upkeep import try_deletions
from insight_core.base.errors import SweepError
from insight_core.base.home import Home
from insight_core.base.settings import load_settings
from insight_core.pipeline.checks import CHECKS
from insight_core.pipeline.sharding import Shard
from insight_core.pipeline.stages import STAGES
from insight_core.pipeline.workers import broker_url, common_ground
from insight_core.workspace import Workspace
from resources.database import Database
from resources.instance.liveness import is_attended
from resources.llm import LLM_POOL, Llm
from resources.sweep_config import COMMON_GROUND_TAG, PLAN_OP, SHARDED_JOB, SweepConfig

_WHOLE_AND_PARTS = {"whole": dg.Out(Shard), "parts": dg.DynamicOut(Shard)}


@dg.op(name=PLAN_OP, out=_WHOLE_AND_PARTS)
def plan_shards(
    context: dg.OpExecutionContext, config: SweepConfig, database: Database, llm: Llm
) -> Iterator[object]:
    """Pulls from Pallas-Bot, chooses the groups, and applies erasures and retention."""
    with _shared_workspace(context, database) as workspace:
        options = config.options(frozenset(STAGES), frozenset(check.name for check in CHECKS))
        chats = take_groups(context, config, workspace, config.groups, options)
        whole = Shard(options, workspace.clock(), chats)
        sweep = whole.sweep(workspace, llm.gate(workspace))
        try_deletions(workspace)
        yield from _hand_on(whole, workspace.settings.workers.shards if sweep.calls_llm else 0)


@dg.op
def pair_shard(context: dg.OpExecutionContext, database: Database, llm: Llm, shard: Shard) -> Shard:
    """Links a shard's new messages into pairs."""
    with _shared_workspace(context, database) as workspace:
        sweep = shard.sweep(shard.as_begun(workspace), llm.gate(workspace))
        sweep.pair(shard.chats)
        return replace(shard, failures=sweep.failures)


@dg.op(out=_WHOLE_AND_PARTS, pool=LLM_POOL)
def ask_llm(
    context: dg.OpExecutionContext, database: Database, llm: Llm, whole: Shard, paired: list[Shard]
) -> Iterator[object]:
    """All groups take turns at the budget."""
    with _shared_workspace(context, database) as workspace:
        sweep = whole.with_results(paired).sweep(workspace, llm.gate(workspace))
        sweep.ask_llm(whole.chats)
        log_holdups(context, sweep.holdups)
        yield from _hand_on(replace(whole, failures=sweep.failures), workspace.settings.workers.shards)


@dg.op(out=dg.Out(Shard))
def build_shard(
    context: dg.OpExecutionContext, database: Database, llm: Llm, shard: Shard
) -> Iterator[object]:
    """Writes a shard's files, and reports its partitions."""
    with _shared_workspace(context, database) as workspace:
        sweep, checks = shard.sweep(workspace, llm.gate(workspace)), CheckTally(shard.options.checks)
        yield from group_events(context.instance, sweep.build(shard.chats), checks)
        yield dg.Output(replace(shard, failures=sweep.failures, complaints=checks.complaints))


@dg.op(out=dg.Out(dg.Nothing))
def finish_shards(
    context: dg.OpExecutionContext, database: Database, whole: Shard, built: list[Shard]
) -> Iterator[object]:
    """Hands failed groups to the retry sensor, and reports the checks and the fleet's verdict."""
    with _shared_workspace(context, database) as workspace:
        whole = whole.with_results(built)
        whole.sweep(workspace, None).record_failures()
        log_failures(context, whole.failures)
        yield from CheckTally(whole.options.checks, whole.complaints).results(context.instance, workspace)
        yield from row_counts(workspace.store)
        yield from fleet_news(context.instance, workspace, backfill=False)
        yield dg.Output(None)


@dg.executor(name="workers", requirements=dg.multiple_process_executor_requirements())
def on_workers(_context: dg.InitExecutorContext) -> dg.Executor:
    """The broker comes from the settings, and not from a config that Dagster would store and show."""
    home = Home.from_environment()
    settings = load_settings(home)
    url = broker_url(home, settings)
    from insight_assets.workers.executor import WorkerExecutor

    return WorkerExecutor(home, settings, url)


@dg.job(name=SHARDED_JOB, executor_def=on_workers, description="The sweep, shared among the workers.")
def sharded_sweep_job() -> None:
    planned, to_pair = plan_shards()
    labelled, to_build = ask_llm(planned, to_pair.map(pair_shard).collect())
    finish_shards(labelled, to_build.map(build_shard).collect())


def _hand_on(whole: Shard, parts: int) -> Iterator[object]:
    yield dg.Output(whole, "whole")
    for number, part in enumerate(whole.split(parts), 1):
        yield dg.DynamicOutput(part, str(number), "parts", metadata={"groups": len(part.chats)})


@contextmanager
def _shared_workspace(context: dg.OpExecutionContext, database: Database) -> Iterator[Workspace]:
    """Refuses a worker that would write to the wrong folder, or learn by other rules than the rest."""
    host = socket.gethostname()
    with database.open() as workspace:
        if not is_attended(context.run_id, workspace.home):
            raise SweepError(
                f"A worker on {host} finds the run's lock free in {workspace.home.data}. Either the run "
                "has ended, or that is not the shared data folder, or its locks do not reach other machines."
            )
        expected = json.loads(context.run.tags[COMMON_GROUND_TAG])
        for name, value in common_ground(workspace.home, workspace.settings).items():
            if value != expected[name]:
                raise SweepError(f"A worker on {host} has another {name} than the sweep began with.")
        yield workspace
