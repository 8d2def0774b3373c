"""What was spent, beside what may be."""

from dataclasses import asdict, dataclass
from datetime import date, timedelta

from sqlalchemy import Connection

from insight_core.base.settings.llm import BudgetSettings
from insight_core.db.usage import Amounts, Unit, month_cost, month_of, usage_by_purpose, usage_since
from insight_core.llm.budget import MILLION, Purpose, daily_cap


@dataclass(frozen=True)
class Spending:
    by_purpose: dict[Purpose, Amounts]  # on the day
    day_tokens: int
    day_money: float
    month_money: float


def spending_on(connection: Connection, day: str) -> Spending:
    used = usage_by_purpose(connection, day)
    return Spending(
        by_purpose={purpose: used.get(purpose, Amounts()) for purpose in Purpose},
        day_tokens=sum(amounts.of(Unit.TOKENS) for amounts in used.values()),
        day_money=sum(amounts.cost for amounts in used.values()) / MILLION,
        month_money=month_cost(connection, month_of(day)) / MILLION,
    )


def usage_rows(
    connection: Connection, budget: BudgetSettings, today: str, days: int
) -> list[dict[str, object]]:
    """One for each day, purpose and chat."""
    first_day = date.fromisoformat(today) - timedelta(days=days - 1)
    return [
        {"day": line.day, "purpose": line.purpose, "group_id": line.group_id}
        | {name: amount for name, amount in asdict(line.amounts).items() if name != "cost"}
        | {"money": line.amounts.cost / MILLION, "daily_cap": daily_cap(budget, line.purpose)}
        for line in usage_since(connection, first_day.isoformat())
    ]
