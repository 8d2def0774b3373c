"""Commands for the experiment and its breaker."""

from typing import TYPE_CHECKING

import typer

from insight_cli.options import AsJson, OnlyGroup, chosen_groups, open_workspace
from insight_cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from insight_core.experiment.verdicts import Rate, Verdict

app = typer.Typer()


@app.command()
def experiment(group: OnlyGroup = None, as_json: AsJson = False) -> None:
    """Show how replies fare with and without the learned style, for the fleet and each group."""
    from insight_core.db.breakers import all_breakers
    from insight_core.experiment.judging import read_verdict

    with open_workspace() as workspace:
        chats = chosen_groups(workspace, group)
        with workspace.store.read() as connection:
            exposed = {breaker.scope for breaker in all_breakers(connection)}
            shown = chats if group else [None, *(chat for chat in chats if chat.id in exposed)]
            verdicts = [read_verdict(workspace.settings, connection, chat) for chat in shown]
    if as_json:
        print_json(verdict.model_dump(mode="json") for verdict in verdicts)
    else:
        for verdict in verdicts:
            _print_verdict(verdict)


@app.command()
def resume(group: OnlyGroup = None) -> None:
    """Inject style again after the breaker stopped the fleet, or one group. Its count starts afresh."""
    from insight_core.pipeline import settlement

    with open_workspace() as workspace:
        (chat,) = chosen_groups(workspace, group) if group is not None else [None]
        name = f"Group {chat.group_id}" if chat else "The fleet"
        if settlement.resume(workspace, chat):
            say(f"{name} is resumed, and its count starts afresh.")
        else:
            say(f"{name} was not stopped, and keeps its count.")
        for trip in settlement.trips(workspace):
            if trip.chat is None:
                say("The fleet is still stopped: `insight resume`")
            elif chat is None:
                group_id = trip.chat.group_id
                say(f"Group {group_id} is still stopped: `insight resume --group {group_id}`")


def _print_verdict(verdict: Verdict) -> None:
    name = f"Group {verdict.group_id}" if verdict.group_id else "Fleet"
    say(f"{name}: {verdict.state.replace('_', ' ')}; {verdict.reason}.", "bold")
    rows = [
        {
            "arm": label,
            "group_days": arm.group_days,
            "turns": arm.turns,
            "followed_up": _with_interval(arm.follow_ups, arm.follow_up_rate),
            "negative": _with_interval(arm.negatives, arm.negative_rate),
        }
        for label, arm in {"injected": verdict.injected, "control": verdict.control}.items()
    ]
    print_table(list(rows[0]), rows)
    say()


def _with_interval(count: int, rate: Rate | None) -> str:
    return f"{count} = {rate.value:.1%} ({rate.low:.1%} to {rate.high:.1%})" if rate else "-"
