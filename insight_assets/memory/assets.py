"""The memory assets. They are partitioned by bot, since bots share no memories."""

import asyncio
from collections.abc import Callable

import dagster as dg
from pydantic import Field

from insight_assets.events import ROW_COUNT, markdown_table, waiting_note
from insight_assets.specs import ASSET_GROUP, code_link, table_metadata
from insight_core.base.files import digest
from insight_core.db.memories import count_by_layer
from insight_core.db.schema.memory import memories
from insight_core.models.memories import Layer
from insight_core.pipeline.memory.extraction import Tally, estimate, extract
from insight_core.pipeline.memory.portraits import write_portraits
from insight_core.pipeline.memory.summaries import unwritten, write_summaries
from insight_core.pipeline.memory.turns import extraction_turn, summary_turn
from insight_core.pipeline.stage import Asset, columns_of
from insight_core.workspace import Workspace
from resources.database import Database
from resources.instance.liveness import alive
from resources.llm import LLM_POOL, Llm, is_paid
from resources.partitions import bot_partitions

Result = dg.MaterializeResult[None]
PAID_MEMORY_JOB = "paid_memory"

_EVENTS = Asset(
    name="memory_events",
    description="One row is an event in a person's life, or a fact, relation, skill or gap found with it.",
    upstream=("messages", "private_messages"),
    columns=columns_of(memories),
    lineage={
        ours: [f"messages.{theirs}", f"private_messages.{theirs}"]
        for ours, theirs in {"text": "text", "time": "time", "author": "user_id"}.items()
    },
    paid_work="messages",
)
_DIARIES = Asset(
    name="diaries",
    description="One row is one chat's day. Each person's portrait in data/portraits/ is redrawn with them.",
    upstream=("memory_events",),
    columns=columns_of(memories),
    lineage={each: [f"memory_events.{each}"] for each in ("place", "text", "time")},
    paid_work="days",
)
_CHAPTERS = Asset(
    name="chapters",
    description="One row is one chat's week.",
    upstream=("diaries",),
    columns=columns_of(memories),
    lineage={each: [f"diaries.{each}"] for each in ("place", "text", "time")},
    paid_work="weeks",
)


class MemoryConfig(dg.Config):
    call_llm: bool = Field(default=False, description="Without it, a run only reports what is held.")


class ExtractionConfig(MemoryConfig):
    history: bool = Field(default=False, description="Read imported history instead of live messages.")
    group_id: str | None = Field(default=None, description="Read only this group.")
    send_partial: bool = Field(default=True, description="Send a small batch without waiting for company.")


def _declared(
    asset: Asset, code: Callable[..., object]
) -> Callable[[Callable[..., Result]], dg.AssetsDefinition]:
    return dg.asset(
        name=asset.name,
        description=asset.description,
        deps=asset.upstream,
        partitions_def=bot_partitions,
        group_name=ASSET_GROUP,
        kinds={"sql", "llm"},
        code_version=asset.code_version,
        metadata=table_metadata(asset) | code_link(code),
        pool=LLM_POOL,
    )


@_declared(_EVENTS, extract)
def memory_events(
    context: dg.AssetExecutionContext, config: ExtractionConfig, database: Database, llm: Llm
) -> Result:
    bot_id, patient, tally = context.partition_key, not config.send_partial, Tally()
    with database.open() as workspace, alive(context, workspace.home):
        if (gate := llm.gate(workspace)) and (config.call_llm or is_paid(context.run)):
            group_id, history = config.group_id, config.history
            with extraction_turn(workspace, bot_id, group_id, history=history, patient=patient) as turn:
                tally = asyncio.run(
                    extract(workspace, turn, bot_id, group_id, history=history, patient=patient)
                )
        waiting = estimate(workspace, bot_id, None, history=False).messages if gate else 0
        return _result(_EVENTS, set(Layer) - {Layer.DIARY, Layer.CHAPTER}, workspace, bot_id, tally, waiting)


@_declared(_DIARIES, write_summaries)
def diaries(context: dg.AssetExecutionContext, config: MemoryConfig, database: Database, llm: Llm) -> Result:
    with database.open() as workspace:
        write_portraits(workspace, context.partition_key)
        return _summarize(_DIARIES, Layer.DIARY, context, config, workspace, llm)


@_declared(_CHAPTERS, write_summaries)
def chapters(context: dg.AssetExecutionContext, config: MemoryConfig, database: Database, llm: Llm) -> Result:
    with database.open() as workspace:
        return _summarize(_CHAPTERS, Layer.CHAPTER, context, config, workspace, llm)


def _summarize(
    asset: Asset,
    layer: Layer,
    context: dg.AssetExecutionContext,
    config: MemoryConfig,
    workspace: Workspace,
    llm: Llm,
) -> Result:
    bot_id, tally = context.partition_key, Tally()
    if (gate := llm.gate(workspace)) and (config.call_llm or is_paid(context.run)):
        with alive(context, workspace.home), summary_turn(workspace, bot_id, layer) as turn:
            tally = asyncio.run(write_summaries(workspace, turn, bot_id, layer))
    return _result(
        asset, {layer}, workspace, bot_id, tally, len(unwritten(workspace, bot_id, layer)) if gate else 0
    )


def _result(
    asset: Asset, layers: set[Layer], workspace: Workspace, bot_id: str, tally: Tally, waiting: int
) -> Result:
    with workspace.store.read() as connection:
        counts = count_by_layer(connection, bot_id)
    held = {layer: counts.get(layer, 0) for layer in Layer if layer in layers}
    notes = filter(None, [tally.holdup, waiting_note(asset, waiting, PAID_MEMORY_JOB)])
    idle = "up to date" if workspace.settings.llm.configured else "no LLM is configured"
    preview = markdown_table("Held", held)
    return dg.MaterializeResult(
        data_version=dg.DataVersion(digest(preview.encode())),
        metadata={
            "state": " ".join(notes) or idle,
            **tally.counts,
            ROW_COUNT: sum(held.values()),
            "preview": dg.MetadataValue.md(preview),
        },
    )


MEMORY_ASSETS = [memory_events, diaries, chapters]
