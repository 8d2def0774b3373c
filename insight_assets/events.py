"""What Dagster is told. Events outlive a member's erasure, so they hold counts, never text or member ids."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from insight_core.db.chats import Chat
from insight_core.pipeline.stage import Asset, Report
from insight_core.pipeline.stages import STAGES
from resources.sweep_config import PAID_SWEEP_JOB

DATA_VERSION, ROW_COUNT = "dagster/data_version", "dagster/row_count"
INITIAL = "INITIAL"  # the data version that Dagster gives an input with no event


class Reporter:
    """Dagster leaves out of a hand-made event what it was made from, and then calls it unsynced whenever
    an input's event is newer, changed or not. So these carry the tags that Dagster gives its own."""

    def __init__(self, instance: dg.DagsterInstance) -> None:
        self._instance = instance
        self._inputs: dict[str, dict[str, str]] = {}

    def materialization(self, asset: Asset, chat: Chat | None, report: Report) -> dg.AssetMaterialization:
        tables = [markdown_table(title, table) for title, table in report.tables.items() if table]
        preview = dg.MetadataValue.md("\n\n".join(tables) or markdown_table("Figure", report.figures))
        note = waiting_note(asset, report.waiting, PAID_SWEEP_JOB)
        tags = {DATA_VERSION: report.version, "dagster/code_version": asset.code_version}
        for name in asset.upstream:
            if name in STAGES or name not in self._inputs:  # only a stage changes while the step runs
                self._inputs[name] = self._input_tags(name)
            tags |= self._inputs[name]
        return dg.AssetMaterialization(
            asset.name,
            description=note,
            partition=chat.key if chat else None,
            metadata={
                **({"waiting": note} if note else {}),
                **report.figures,
                ROW_COUNT: report.rows,
                "preview": preview,
            },
            tags=tags,
        )

    def _input_tags(self, name: str) -> dict[str, str]:
        """A partition is compared with its own state at the pointer, so the newest of any will do."""
        record = latest_record(self._instance, name)
        return {
            f"dagster/input_data_version/{name}": data_version(record),
            f"dagster/input_event_pointer/{name}": str(record.storage_id) if record else "NULL",
        }


def latest_record(instance: dg.DagsterInstance, asset: str) -> dg.EventLogRecord | None:
    return next(iter(instance.fetch_materializations(dg.AssetKey(asset), limit=1).records), None)


def data_version(record: dg.EventLogRecord | None) -> str:
    event = record.asset_materialization if record else None
    return (event.tags or {}).get(DATA_VERSION, INITIAL) if event else INITIAL


def waiting_note(asset: Asset, waiting: int, job: str) -> str | None:
    if not waiting:
        return None
    return f"Waiting for the LLM: {waiting:,} {asset.paid_work}. The job {job} pays for them."


def markdown_table(title: str, rows: Mapping[Any, object]) -> str:
    lines = (f"| {str(name).replace('_', ' ')} | {value} |" for name, value in rows.items())
    return "\n".join([f"| {title} | |", "|---|--:|", *lines])
