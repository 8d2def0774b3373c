"""LLM requests, tokens and money, by day, purpose, chat and member."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, astuple, dataclass, fields, replace
from enum import StrEnum
from itertools import batched

from sqlalchemy import ColumnElement, Connection, delete, exists, func, select

from insight_core.base.messages.private import private_peer
from insight_core.db.database import upsert
from insight_core.db.erasures import pseudonym
from insight_core.db.schema.llm import llm_months, llm_usage


def month_of(day: str) -> str:
    return day[: len("YYYY-MM")]


@dataclass(frozen=True, slots=True)
class Account:
    """The row that a request is charged to."""

    day: str
    purpose: str
    group_id: str
    user_id: str = ""

    @property
    def month(self) -> str:
        return month_of(self.day)

    def anonymous(self) -> Account:
        """The id of a private chat names its member too."""
        return replace(self, user_id="", group_id="" if private_peer(self.group_id) else self.group_id)

    def pseudonymous(self) -> Account:
        """It names nobody, and still counts against the member's share."""
        return replace(self.anonymous(), user_id=self.user_id and pseudonym(self.user_id))


class Unit(StrEnum):
    REQUESTS = "requests"
    TOKENS = "tokens"
    MONEY = "money"


@dataclass(frozen=True, slots=True)
class Amounts:
    requests: int = 0
    prompt_tokens: int = 0  # the cached ones included
    cached_tokens: int = 0
    completion_tokens: int = 0
    cost: int = 0  # in millionths

    def of(self, unit: Unit) -> int:
        tokens = self.prompt_tokens + self.completion_tokens
        return {Unit.REQUESTS: self.requests, Unit.TOKENS: tokens, Unit.MONEY: self.cost}[unit]

    def __sub__(self, other: Amounts) -> Amounts:
        return Amounts(*(ours - theirs for ours, theirs in zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True, slots=True)
class Tally:
    """How much of one allowance is used: in all, and by an account's chat, its member and the owner."""

    total: int = 0
    by_group: int = 0
    by_member: int = 0
    by_owner: int = 0


@dataclass(frozen=True, slots=True)
class Spent:
    by_purpose: Mapping[str, list[Amounts]]  # on the day, one for each field of a Tally
    month_cost: int

    def today(self, unit: Unit, purposes: Iterable[str]) -> Tally:
        parties = zip(*(self.by_purpose[each] for each in purposes if each in self.by_purpose), strict=True)
        return Tally(*(sum(amounts.of(unit) for amounts in party) for party in parties))


@dataclass(frozen=True, slots=True)
class UsageLine:
    day: str
    purpose: str
    group_id: str
    amounts: Amounts


_AMOUNTS = [llm_usage.c[field.name] for field in fields(Amounts)]


def lock_month(connection: Connection, month: str, cost: int = 0) -> None:
    """Add `cost` to the month, and make every other charge in it wait until this transaction ends."""
    insert = upsert(connection, llm_months).values(month=month, cost=cost)
    connection.execute(
        insert.on_conflict_do_update(index_elements=["month"], set_={"cost": llm_months.c.cost + cost})
    )


def read_spent(connection: Connection, account: Account, owner: str | None) -> Spent:
    row = llm_usage.c
    in_chat = row.group_id == account.group_id
    if peer := private_peer(account.group_id):
        in_chat |= (row.group_id == "") & (row.user_id == pseudonym(peer))
    parties = in_chat, _charged_to(account.user_id), _charged_to(owner or None)
    theirs = (func.sum(amount).filter(party) for party in parties for amount in _AMOUNTS)
    query = select(row.purpose, *map(func.sum, _AMOUNTS), *theirs).where(row.day == account.day)
    by_purpose = {
        purpose: [Amounts(*(int(value or 0) for value in each)) for each in batched(sums, len(_AMOUNTS))]
        for purpose, *sums in connection.execute(query.group_by(row.purpose))
    }
    return Spent(by_purpose, month_cost(connection, account.month))


def _charged_to(user_id: str | None) -> ColumnElement[bool]:
    """Also before they were erased and came back."""
    return llm_usage.c.user_id.in_([] if user_id is None else [user_id, pseudonym(user_id)])


def month_cost(connection: Connection, month: str) -> int:
    return connection.scalar(select(llm_months.c.cost).filter_by(month=month)) or 0


def charge(connection: Connection, account: Account, amounts: Amounts) -> None:
    lock_month(connection, account.month, amounts.cost)
    _add(connection, account, amounts)


def correct(connection: Connection, account: Account, amounts: Amounts) -> None:
    """Amend an earlier charge, without bringing back a member who was forgotten in the meantime."""
    lock_month(connection, account.month, amounts.cost)
    still_named = connection.scalar(select(exists(select(llm_usage).filter_by(**asdict(account)))))
    _add(connection, account if still_named else account.pseudonymous(), amounts)


def forget_member_usage(connection: Connection, user_id: str, today: str) -> int:
    """Take a member's id off what they used, which stays spent. Returns how many rows named them."""
    if not user_id:
        return 0
    row = llm_usage.c
    named = (row.user_id == user_id) | row.group_id.endswith(f"/{user_id}", autoescape=True)
    for month in connection.scalars(select(llm_months.c.month).order_by(llm_months.c.month)).all():
        lock_month(connection, month)
    removed = connection.execute(delete(llm_usage).where(named).returning(*llm_usage.c)).all()
    for day, purpose, group_id, member, *amounts in removed:
        account = Account(day, purpose, group_id, member)
        _add(connection, account.anonymous() if day < today else account.pseudonymous(), Amounts(*amounts))
    return len(removed)


def move_usage(connection: Connection, chat_id: str, new_chat_id: str) -> None:
    removed = connection.execute(delete(llm_usage).filter_by(group_id=chat_id).returning(*llm_usage.c)).all()
    for day, purpose, _, member, *amounts in removed:
        _add(connection, Account(day, purpose, new_chat_id, member), Amounts(*amounts))


def usage_since(connection: Connection, first_day: str) -> list[UsageLine]:
    keys = (llm_usage.c.day, llm_usage.c.purpose, llm_usage.c.group_id)
    query = select(*keys, *map(func.sum, _AMOUNTS)).where(llm_usage.c.day >= first_day)
    return [
        UsageLine(day, purpose, group_id, Amounts(*map(int, sums)))
        for day, purpose, group_id, *sums in connection.execute(query.group_by(*keys).order_by(*keys))
    ]


def usage_by_purpose(connection: Connection, day: str) -> dict[str, Amounts]:
    query = select(llm_usage.c.purpose, *map(func.sum, _AMOUNTS)).where(llm_usage.c.day == day)
    rows = connection.execute(query.group_by(llm_usage.c.purpose))
    return {purpose: Amounts(*map(int, sums)) for purpose, *sums in rows}


def _add(connection: Connection, account: Account, amounts: Amounts) -> None:
    insert = upsert(connection, llm_usage).values(**asdict(account), **asdict(amounts))
    totals = {column.name: column + insert.excluded[column.name] for column in _AMOUNTS}
    connection.execute(insert.on_conflict_do_update(index_elements=list(llm_usage.primary_key), set_=totals))
