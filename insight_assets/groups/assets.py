"""The assets that are partitioned by group, and the fleet's verdict that follows from them.

They share one step, which handles many groups and reports each partition by hand: a run for each of
a thousand partitions would take hours.
"""

from collections.abc import Generator
from pathlib import PurePath

import dagster as dg

from insight_assets.external import row_counts
from insight_assets.groups.checks import CHECK_SPECS, CheckTally
from insight_assets.groups.fleet import FLEET, fleet_news
from insight_assets.groups.sweeping import group_events, log_failures, log_holdups, take_groups
from insight_assets.specs import spec_of
from insight_core.admin.erasure.upkeep import try_deletions
from insight_core.pipeline.options import SweepOptions
from insight_core.pipeline.rebuild import rebuild_fleet_verdict
from insight_core.pipeline.second_core import TwoCoreSweep
from insight_core.pipeline.stages import STAGES
from insight_core.workspace import Workspace
from resources.database import Database
from resources.instance.liveness import alive
from resources.instance.opening import storage_held_open
from resources.llm import LLM_POOL, Llm, is_paid
from resources.partitions import group_partitions
from resources.sweep_config import SWEEP_OP, SweepConfig

_SPECS = [
    spec_of(
        stage,
        PurePath(stage.file).suffix[1:].replace("jsonl", "json"),
        stage.build,
        partitions_def=group_partitions,
        skippable=True,
    )
    for stage in STAGES.values()
]


@dg.multi_asset(
    name=SWEEP_OP,
    specs=[*_SPECS, spec_of(FLEET, "json", rebuild_fleet_verdict, skippable=True)],
    check_specs=CHECK_SPECS,
    can_subset=True,
    backfill_policy=dg.BackfillPolicy.multi_run(1024),
    pool=LLM_POOL,
)
def group_assets(  # type: ignore[no-untyped-def]  # Dagster would read an annotation as the outputs' type
    context: dg.AssetExecutionContext, config: SweepConfig, database: Database, llm: Llm
):
    selected = {key.to_user_string() for key in context.selected_asset_keys}
    options = config.options(
        frozenset(selected - {FLEET.name}),
        frozenset(key.name for key in context.selected_asset_check_keys),
        partitioned=bool(context.has_partition_key or context.has_partition_key_range),
        paid=is_paid(context.run),
    )
    with (
        database.open() as workspace,
        alive(context, workspace.home),
        storage_held_open(workspace.home, context.run.run_id),
    ):
        fleet_only = not (options.assets or options.checks)
        failed = 0 if fleet_only else (yield from _sweep(context, config, workspace, llm, options))
        if FLEET.name in selected:
            yield from fleet_news(context.instance, workspace, backfill=fleet_only or options.partitioned)
    if failed:
        # Dagster marks as failed just the partitions that were planned and not reported.
        raise dg.Failure(f"Groups that failed: {failed}. The run's log names them.", allow_retries=False)


def _sweep(
    context: dg.AssetExecutionContext,
    config: SweepConfig,
    workspace: Workspace,
    llm: Llm,
    options: SweepOptions,
) -> Generator[object, None, int]:
    """Returns how many groups failed with no retry to come."""
    keys = list(context.partition_keys) if options.partitioned else config.groups
    chats = take_groups(context, config, workspace, keys, options)
    if options.is_whole:
        try_deletions(workspace)
    sweep, checks = TwoCoreSweep(workspace, llm.gate(workspace), options), CheckTally(options.checks)
    yield from group_events(context.instance, sweep.run(chats), checks)
    yield from checks.results(context.instance, workspace)
    if options.is_whole and chats:
        yield from row_counts(workspace.store)

    log_holdups(context, sweep.holdups)
    log_failures(context, sweep.failures)
    unknown = len(keys) - len(chats) if keys else 0
    return unknown + (len(sweep.failures) if options.partitioned else 0)
