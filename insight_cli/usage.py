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
    from insight_core.llm.budget import Purpose, daily_cap
    from insight_core.llm.report import spending_on, usage_rows

    with open_workspace() as workspace, workspace.store.read() as connection:
        settings, budget, today = workspace.settings, workspace.settings.budget, workspace.today()
        lines, spent = usage_rows(connection, budget, today, days), spending_on(connection, today)
    models = {use: each.model for use, each in settings.llm.endpoints.items()}
    models[Purpose.EMBEDDING] = settings.embedder.model
    if as_json:  # a past day's model is not known
        print_json(line | {"current_model": models.get(str(line["purpose"])) or None} for line in lines)
        return
    if lines:
        print_table([*_COLUMNS, "money"], (line | {"money": f"{line['money']:.4f}"} for line in lines))
        say()
    totals = (
        {"purpose": purpose.value, "requests_today": used.requests, "daily_cap": daily_cap(budget, purpose)}
        | {"model": models.get(purpose) or "none"}
        for purpose, used in spent.by_purpose.items()
    )
    print_table(["purpose", "model", "requests_today", "daily_cap"], totals)
    for use in ("fallback", "vision"):
        if use in models:
            say(f"The {use} model is {models[use]}.")
    say()
    tokens = ", with no ceiling" if budget.token_ceiling is None else f" of {budget.token_ceiling:,}"
    say(f"Tokens today: {spent.day_tokens:,}{tokens}")
    if budget.prices is None and not spent.month_money:
        say("Money is not counted until budget.prices is set.")
    else:
        say(f"Money today: {_against(spent.day_money, budget.daily_money)}")
        say(f"Money this month: {_against(spent.month_money, budget.monthly_money)}")


def _against(money: float, ceiling: float | None) -> str:
    return f"{money:.4f}" + (", with no ceiling" if ceiling is None else f" of {ceiling:g}")
