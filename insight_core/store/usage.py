"""LLM requests and tokens, by day, purpose and group."""

from dataclasses import asdict, dataclass

from sqlalchemy import Connection, func, select

from insight_core.store.database import upsert
from insight_core.store.schema.llm import llm_days, llm_usage


@dataclass(frozen=True, slots=True)
class Account:
    """The row that a request is charged to."""

    day: str
    purpose: str
    group_id: str


def lock_day(connection: Connection, day: str) -> None:
    """Make every other reservation wait until this transaction ends."""
    insert = upsert(connection, llm_days).values(day=day)
    connection.execute(insert.on_conflict_do_update(index_elements=["day"], set_={"day": day}))


def requests_made(connection: Connection, day: str, purpose: str) -> int:
    query = select(func.coalesce(func.sum(llm_usage.c.requests), 0)).filter_by(day=day, purpose=purpose)
    return int(connection.execute(query).scalar_one())


def charge(connection: Connection, account: Account, **amounts: float) -> None:
    insert = upsert(connection, llm_usage).values(**asdict(account), **amounts)
    totals = {name: llm_usage.c[name] + amount for name, amount in amounts.items()}
    connection.execute(insert.on_conflict_do_update(index_elements=list(llm_usage.primary_key), set_=totals))
