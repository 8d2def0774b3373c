"""The fleet's verdict. It shares the groups' step, as Dagster would skip a later one."""

from collections.abc import Iterator

import dagster as dg

from insight_assets.events import Reporter, data_version, latest_record
from insight_core.experiment.verdicts import Verdict
from insight_core.pipeline.rebuild import rebuild_fleet_verdict
from insight_core.pipeline.stage import Asset, columns_of
from insight_core.workspace import Workspace
from resources.sweep_config import FLEET_VERDICT

FLEET = Asset(
    name=FLEET_VERDICT,
    description="One row is the verdict over all groups. When it trips, no group gets style injected.",
    upstream=("experiment_verdicts",),
    columns=columns_of(Verdict),
    lineage={arm: [f"experiment_verdicts.{arm}"] for arm in ("injected", "control")},
)


def fleet_news(
    instance: dg.DagsterInstance, workspace: Workspace, *, backfill: bool
) -> Iterator[dg.AssetMaterialization]:
    last, groups = latest_record(instance, FLEET.name), latest_record(instance, *FLEET.upstream)
    if built := rebuild_fleet_verdict(workspace, even_unused=backfill):
        report = built.report()
        is_behind = last and groups and groups.storage_id > last.storage_id
        if backfill or is_behind or data_version(last) != report.version:
            yield Reporter(instance).materialization(FLEET, None, report)
