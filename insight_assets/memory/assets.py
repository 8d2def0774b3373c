"""The memory assets. They are partitioned by bot, since bots share no memories."""

import asyncio
import math
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

import dagster as dg
from pydantic import Field

from insight_assets.events import markdown_table
from insight_assets.groups.specs import ASSET_GROUP
from insight_core.db.extraction import count_private_messages
from insight_core.db.memories import count_by_layer
from insight_core.llm import Gate
from insight_core.memory.extraction.run import Tally, extract
from insight_core.memory.extraction.summaries import spare_requests, write_summaries
from insight_core.memory.portraits import write_portraits
from insight_core.models.memories import Layer
from insight_core.pipeline.options import Asset
from insight_core.workspace import Workspace
from resources.database import Database
from resources.instance.liveness import alive
from resources.llm import Llm
from resources.partitions import bot_partitions

Result = dg.MaterializeResult[None]
_KINDS = {"sql", "llm"}


class MemoryConfig(dg.Config):
    call_llm: bool = Field(default=False, description="Without it, a run only reports what is held.")


class ExtractionConfig(MemoryConfig):
    history: bool = Field(default=False, description="Read imported history instead of live messages.")
    group_id: str | None = Field(default=None, description="Read only this group.")
    send_partial: bool = Field(default=True, description="Send a small batch without waiting for company.")


@dg.asset(group_name=ASSET_GROUP, kinds={"sql"})
def private_messages(database: Database) -> Result:
    """One row is one message of a private chat. They teach no style."""
    with database.open() as workspace, workspace.store.read() as connection:
        return dg.MaterializeResult(metadata={"messages": count_private_messages(connection)})


@dg.asset(
    # A bot may speak in a group whose partition is another bot's, so it depends on them all.
    deps=[dg.AssetDep(Asset.MESSAGES.value, partition_mapping=dg.AllPartitionMapping()), private_messages],
    partitions_def=bot_partitions,
    group_name=ASSET_GROUP,
    kinds=_KINDS,
)
def memory_events(
    context: dg.AssetExecutionContext, config: ExtractionConfig, database: Database, llm: Llm
) -> Result:
    """One row is something that happened to a person, or a fact, relation, skill or gap found with it."""

    def work(workspace: Workspace, gate: Gate) -> Coroutine[Any, Any, Tally]:
        bot_id, patient = context.partition_key, not config.send_partial
        most = spare_requests(workspace, bot_id) if patient else math.inf
        return extract(
            workspace,
            gate,
            bot_id,
            config.group_id,
            history=config.history,
            patient=patient,
            most_requests=most,
        )

    with database.open() as workspace:
        return _materialize(context, config, workspace, llm, work)


@dg.asset(deps=[memory_events], partitions_def=bot_partitions, group_name=ASSET_GROUP, kinds=_KINDS)
def diaries(context: dg.AssetExecutionContext, config: MemoryConfig, database: Database, llm: Llm) -> Result:
    """One row is one chat's day. Each person's portrait in data/portraits/ is redrawn with them."""
    with database.open() as workspace:
        write_portraits(workspace, context.partition_key)
        return _materialize(
            context,
            config,
            workspace,
            llm,
            partial(write_summaries, bot_id=context.partition_key, layer=Layer.DIARY),
        )


@dg.asset(deps=[diaries], partitions_def=bot_partitions, group_name=ASSET_GROUP, kinds=_KINDS)
def chapters(context: dg.AssetExecutionContext, config: MemoryConfig, database: Database, llm: Llm) -> Result:
    """One row is one chat's week."""
    with database.open() as workspace:
        return _materialize(
            context,
            config,
            workspace,
            llm,
            partial(write_summaries, bot_id=context.partition_key, layer=Layer.CHAPTER),
        )


def _materialize(
    context: dg.AssetExecutionContext,
    config: MemoryConfig,
    workspace: Workspace,
    llm: Llm,
    work: Callable[[Workspace, Gate], Coroutine[Any, Any, Tally]],
) -> Result:
    gate, tally = llm.gate(workspace), Tally()
    if gate and config.call_llm:
        with alive(context, workspace.home):
            tally = asyncio.run(work(workspace, gate))
        state = tally.holdup or "up to date"
    else:
        state = "the run did not ask for LLM calls" if gate else "no LLM is configured"
    with workspace.store.read() as connection:
        held = count_by_layer(connection, context.partition_key)
    preview = dg.MetadataValue.md(markdown_table("Held", {layer: held.get(layer, 0) for layer in Layer}))
    return dg.MaterializeResult(metadata={"state": state, **tally.counts, "preview": preview})


MEMORY_ASSETS = [private_messages, memory_events, diaries, chapters]
