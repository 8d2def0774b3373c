"""Reporting the fleet's verdict. It shares the groups' step, as Dagster would skip a later one."""

from collections.abc import Iterator

import dagster as dg

from insight_assets.events import DATA_VERSION, materialization
from insight_core.pipeline.options import FLEET_VERDICT
from insight_core.pipeline.rebuild import rebuild_fleet_verdict
from insight_core.workspace import Workspace


def fleet_news(
    instance: dg.DagsterInstance, workspace: Workspace, *, backfill: bool
) -> Iterator[dg.AssetMaterialization]:
    if built := rebuild_fleet_verdict(workspace, even_unused=backfill):
        event = materialization(FLEET_VERDICT, None, built.report())
        records = instance.fetch_materializations(event.asset_key, limit=1).records
        last = records[0].asset_materialization if records else None
        if backfill or last is None or _version(last) != _version(event):
            yield event


def _version(event: dg.AssetMaterialization) -> str | None:
    return (event.tags or {}).get(DATA_VERSION)
