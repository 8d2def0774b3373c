"""What Dagster is told. Events outlive a member's erasure, so they hold counts, never text or member ids."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from insight_core.db.chats import Chat
from insight_core.pipeline.views import Report

DATA_VERSION = "dagster/data_version"


def materialization(asset: str, chat: Chat | None, report: Report) -> dg.AssetMaterialization:
    tables = [markdown_table(title, table) for title, table in report.tables.items() if table]
    preview = "\n\n".join(tables) or markdown_table("Figure", report.figures)
    return dg.AssetMaterialization(
        str(asset),
        partition=chat.key if chat else None,
        metadata={**report.figures, "preview": dg.MetadataValue.md(preview)},
        tags={DATA_VERSION: report.version},
    )


def markdown_table(title: str, rows: Mapping[Any, object]) -> str:
    lines = (f"| {str(name).replace('_', ' ')} | {value} |" for name, value in rows.items())
    return "\n".join([f"| {title} | |", "|---|--:|", *lines])
