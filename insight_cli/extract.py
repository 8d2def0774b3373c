"""`insight extract`: reading messages for memories now."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from insight_cli.options import AsJson, OnlyGroup, chosen_groups, open_workspace
from insight_cli.output import err, print_json, say

if TYPE_CHECKING:
    from insight_core.workspace import Workspace

app = typer.Typer()

_ANSWER_TOKENS = 400


@app.command()
def extract(
    group: OnlyGroup = None,
    history: Annotated[
        bool, typer.Option("--history", help="Read imported history instead of live messages.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Go ahead after the estimate, without asking.")] = False,
    as_json: AsJson = False,
) -> None:
    """Estimate what reading the unread messages for memories would cost, then read them."""
    from insight_core.admin.memories import known_bots
    from insight_core.llm.budget import MILLION, Purpose
    from insight_core.llm.client import Tokens
    from insight_core.llm.costs import cost_of
    from insight_core.pipeline.memory.extraction import estimate

    with open_workspace() as workspace:
        group_id = chosen_groups(workspace, group)[0].group_id if group else None
        work = {bot: estimate(workspace, bot, group_id, history=history) for bot in known_bots(workspace)}
        requests = sum(each.requests for each in work.values())
        tokens = Tokens.likely(sum(each.prompt_bytes for each in work.values()), requests * _ANSWER_TOKENS)
        money = cost_of(tokens, Purpose.MEMORY, workspace.settings).cost / MILLION
        figures = {
            "messages": sum(each.messages for each in work.values()),
            "requests": requests,
            "tokens": tokens.prompt + tokens.completion,
        }
        if as_json:
            print_json([figures | {"cost": money}])
        else:
            say(
                "{messages:,} messages to read: {requests:,} requests, about {tokens:,} tokens".format(
                    **figures
                )
                + (f", costing about {money:.2f}." if money else ".")
            )
        if not requests:
            return
        if not (
            yes
            or (
                sys.stdin.isatty()
                and typer.confirm("Go ahead, as far as today's memory budget allows?", err=True)
            )
        ):
            err.print("Nothing was sent. Pass --yes to go ahead.")
            return
        _run(workspace, [bot for bot, each in work.items() if each.requests], group_id, history, as_json)


def _run(workspace: Workspace, bots: list[str], group_id: str | None, history: bool, as_json: bool) -> None:
    from insight_assets.launching import figures_of, launcher
    from insight_assets.memory.assets import ExtractionConfig
    from insight_core.base.errors import SettingsError

    if not workspace.settings.llm.configured:
        raise SettingsError("Extraction needs an LLM. Run `insight init`.")
    with launcher(workspace.home) as dagster:
        for bot_id in bots:
            config = ExtractionConfig(call_llm=True, history=history, group_id=group_id)
            figures = figures_of(
                dagster.run_for_bot("extract", bot_id, {"memory_events": config}), "memory_events"
            )
            if as_json:
                print_json([{"bot_id": bot_id, **figures}])
            else:
                say(
                    f"Bot {bot_id}: {figures.pop('state')}"
                    + "".join(f", {count} {name.replace('_', ' ')}" for name, count in figures.items())
                )
