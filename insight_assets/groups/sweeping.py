"""What a sweep tells Dagster, whether it runs in one step or in shards."""

from collections.abc import Iterable, Iterator, Mapping

import dagster as dg

from insight_assets.events import Reporter
from insight_assets.groups.checks import CheckTally
from insight_core.admin.pallas.following import pull
from insight_core.base.errors import NotFoundError
from insight_core.db.chats import Chat, get_group
from insight_core.pipeline.options import SweepOptions
from insight_core.pipeline.planning import due_for_sweep
from insight_core.pipeline.run import GroupOutcome
from insight_core.pipeline.stages import STAGES
from insight_core.workspace import Workspace
from resources.instance.partition_keys import register
from resources.sweep_config import SweepConfig

Context = dg.AssetExecutionContext | dg.OpExecutionContext


def take_groups(
    context: Context, config: SweepConfig, workspace: Workspace, keys: list[str], options: SweepOptions
) -> list[Chat]:
    """These groups or, with no keys, those that are due. Each has its partition afterwards."""
    if config.pull_first:
        for problem in pull(workspace).problems:
            context.log.warning(problem)
    chats = [] if keys else due_for_sweep(workspace, options)[: workspace.settings.sweep.max_groups]
    with workspace.store.read() as connection:
        for key in keys:
            try:
                chats.append(get_group(connection, key))
            except NotFoundError as error:  # it fails alone
                context.log.error(str(error))
    register(context.instance, chats)
    return chats


def group_events(
    instance: dg.DagsterInstance, outcomes: Iterable[GroupOutcome], checks: CheckTally
) -> Iterator[object]:
    reporter = Reporter(instance)
    for outcome in outcomes:
        for asset, report in outcome.news.items():
            yield reporter.materialization(STAGES[asset], outcome.chat, report)
        yield from checks.changes(outcome)


def log_holdups(context: Context, holdups: Iterable[str]) -> None:
    for holdup in holdups:
        context.log.warning(f"Pairs are left waiting for the LLM, {holdup}")


def log_failures(context: Context, failures: Mapping[Chat, str]) -> None:
    for chat, failure in failures.items():
        context.log.error(f"{chat.key} failed: {failure}")
