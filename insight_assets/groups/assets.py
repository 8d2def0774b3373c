"""The assets that are partitioned by group, and the fleet's verdict that follows from them.

They share one step, which handles many groups and reports each partition by hand: a run for each of
a thousand partitions would take hours.
"""

from collections.abc import Iterator

import dagster as dg

from insight_assets.groups.checks import CHECK_SPECS, CheckTally
from insight_assets.groups.fleet import fleet_news
from insight_assets.groups.specs import FLEET_SPEC, GROUP_SPECS
from insight_assets.groups.sweeping import group_events, log_failures, log_holdups, take_groups
from insight_core.admin.erasure.upkeep import try_deletions
from insight_core.pipeline.options import Asset
from insight_core.pipeline.second_core import TwoCoreSweep
from insight_core.workspace import Workspace
from resources.database import Database
from resources.instance.liveness import alive
from resources.instance.opening import storage_held_open
from resources.llm import Llm
from resources.sweep_config import SWEEP_OP, SweepConfig


@dg.multi_asset(
    name=SWEEP_OP,
    specs=[*GROUP_SPECS, FLEET_SPEC],
    check_specs=CHECK_SPECS,
    can_subset=True,
    backfill_policy=dg.BackfillPolicy.multi_run(1024),
)
def group_assets(  # type: ignore[no-untyped-def]  # Dagster would read an annotation as the outputs' type
    context: dg.AssetExecutionContext, config: SweepConfig, database: Database, llm: Llm
):
    with (
        database.open() as workspace,
        alive(context, workspace.home),
        storage_held_open(workspace.home, context.run.run_id),
    ):
        keys = context.selected_asset_keys - {FLEET_SPEC.key}
        assets = frozenset(Asset(key.to_user_string()) for key in keys)
        fleet_only = not (assets or context.selected_asset_check_keys)
        if not fleet_only:
            yield from _sweep(context, config, workspace, llm, assets)
        if FLEET_SPEC.key in context.selected_asset_keys:
            yield from fleet_news(
                context.instance, workspace, backfill=fleet_only or _is_partitioned(context)
            )


def _is_partitioned(context: dg.AssetExecutionContext) -> bool:
    return bool(context.has_partition_key or context.has_partition_key_range)


def _sweep(
    context: dg.AssetExecutionContext,
    config: SweepConfig,
    workspace: Workspace,
    llm: Llm,
    assets: frozenset[Asset],
) -> Iterator[object]:
    partitioned = _is_partitioned(context)
    if not partitioned and Asset.CANDIDATE_PAIRS not in assets:
        assets -= {Asset.MESSAGES}  # a refresh has to select it, but leaves reporting it to the sweep
    selected_checks = frozenset(key.name for key in context.selected_asset_check_keys)
    options = config.options(assets, selected_checks, partitioned=partitioned)
    keys = list(context.partition_keys) if partitioned else config.groups
    chats = take_groups(context, config, workspace, keys, options)
    if partitioned and Asset.MESSAGES in assets and Asset.CANDIDATE_PAIRS not in assets:
        # With reply_link_model in the run, Dagster splits this step around it, and skips all that
        # follows the first half unless that yields a real output for each asset that it needs.
        for needed in sorted(assets & {Asset.MESSAGES, Asset.PROTOCOL_PATTERNS}):
            yield dg.MaterializeResult(asset_key=needed.value)

    if options.is_whole:
        try_deletions(workspace)
    sweep, checks = TwoCoreSweep(workspace, llm.gate(workspace), options), CheckTally(options.checks)
    yield from group_events(sweep.run(chats), checks)
    yield from checks.results(workspace)

    log_holdups(context, sweep.holdups)
    log_failures(context, sweep.failures)
    if partitioned and sweep.failures:
        # Dagster marks as failed just the partitions that were planned and not reported.
        raise dg.Failure(f"{len(sweep.failures)} of {len(chats)} groups failed", allow_retries=False)
