"""The command that shows what the LLM has cost."""

from typing import Annotated

import typer

from insight_cli.options import AsJson, open_workspace
from insight_cli.output import print_json, print_table, say

app = typer.Typer()

_COLUMNS = ["day", "purpose", "group_id", "requests", "prompt_tokens", "cached_tokens", "completion_tokens"]


@app.command()
def usage(
    days: Annotated[
        int, typer.Option(min=1, max=36_500, metavar="N", help="Days shown, today included.")
    ] = 1,
    as_json: AsJson = False,
) -> None:
    """Show requests, tokens and money by purpose and group, against the caps."""
    from insight_core.llm.report import usage_report

    with open_workspace() as workspace:
        report, budget = usage_report(workspace, days), workspace.settings.budget
    if as_json:
        print_json(report.lines)
        return
    if report.lines:
        print_table([*_COLUMNS, "money"], (line | {"money": f"{line['money']:.4f}"} for line in report.lines))
        say()
    print_table(["purpose", "requests_today", "daily_cap"], report.today)
    say()
    if budget.prices is None:
        say("Money is not counted until budget.prices is set.")
    else:
        say(f"Money today: {_against(report.money_today, budget.daily_money)}")
        say(f"Money this month: {_against(report.money_this_month, budget.monthly_money)}")


def _against(money: float, ceiling: float | None) -> str:
    return f"{money:.4f}" + (", with no ceiling" if ceiling is None else f" of {ceiling:g}")
