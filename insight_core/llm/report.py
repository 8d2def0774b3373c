"""What was spent, beside what may be."""

from dataclasses import asdict, dataclass
from datetime import date, timedelta

from insight_core.db.usage import month_cost, month_of, usage_since
from insight_core.llm.budget import MILLION, Purpose, daily_cap
from insight_core.workspace import Workspace

Row = dict[str, object]


@dataclass(frozen=True)
class UsageReport:
    lines: list[Row]  # one for each day, purpose and chat
    today: list[Row]  # one for each purpose
    money_today: float
    money_this_month: float


def usage_report(workspace: Workspace, days: int) -> UsageReport:
    budget, today = workspace.settings.budget, workspace.today()
    first_day = date.fromisoformat(today) - timedelta(days=days - 1)
    with workspace.store.read() as connection:
        lines = usage_since(connection, first_day.isoformat())
        this_month = month_cost(connection, month_of(today))
    todays = [line for line in lines if line.day == today]
    return UsageReport(
        lines=[
            {"day": line.day, "purpose": line.purpose, "group_id": line.group_id}
            | {name: amount for name, amount in asdict(line.amounts).items() if name != "cost"}
            | {"money": line.amounts.cost / MILLION, "daily_cap": daily_cap(budget, line.purpose)}
            for line in lines
        ],
        today=[
            {
                "purpose": purpose.value,
                "requests_today": sum(line.amounts.requests for line in todays if line.purpose == purpose),
                "daily_cap": daily_cap(budget, purpose),
            }
            for purpose in Purpose
        ],
        money_today=sum(line.amounts.cost for line in todays) / MILLION,
        money_this_month=this_month / MILLION,
    )
