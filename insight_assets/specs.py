"""From an asset's description to what the Dagster UI shows of it."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any

import dagster as dg

from insight_core.pipeline.stage import Asset

# One for all, since the lineage page opens with several groups collapsed.
ASSET_GROUP = "group_insight"


def spec_of(asset: Asset, kind: str, code: Callable[..., object], **options: Any) -> dg.AssetSpec:
    """`code` is the function that makes it."""
    return dg.AssetSpec(
        asset.name,
        deps=asset.upstream,
        description=asset.description,
        group_name=ASSET_GROUP,
        kinds={kind, "llm"} if asset.paid_work else {kind},
        code_version=asset.code_version,
        metadata=table_metadata(asset) | code_link(code),
        **options,
    )


def table_metadata(asset: Asset) -> dict[str, object]:
    # Only Dagster+ draws column lineage, so each column's description repeats it.
    origins = {name: f"From `{'`, `'.join(sources)}`" for name, sources in asset.lineage.items()}
    columns = [dg.TableColumn(name, kind, origins.get(name)) for name, kind in asset.columns.items()]
    lineage = {
        name: [dg.TableColumnDep(*source.split(".")) for source in sources]
        for name, sources in asset.lineage.items()
    }
    return {
        "dagster/column_schema": dg.TableSchema(columns),
        "dagster/column_lineage": dg.TableColumnLineage(lineage),
    }


def code_link(code: Callable[..., object]) -> dict[str, object]:
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        place = dg.LocalFileCodeReference(
            file_path=inspect.getfile(code), line_number=code.__code__.co_firstlineno
        )
        return {"dagster/code_references": dg.CodeReferencesMetadataValue(code_references=[place])}
