"""The budget's rules: what a request costs, and which limit, if any, forbids it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from insight_core.base.settings.llm import BudgetSettings, PriceSettings
from insight_core.db.usage import Account, Spent, Tally
from insight_core.llm.client import Tokens

MILLION = 1_000_000
_DAYS_IN_A_MONTH = 30


class Purpose(StrEnum):
    """Each has a daily cap of the same name under `[budget]`."""

    LABEL = "label"
    CHAT = "chat"
    DECISION = "decision"
    MEMORY = "memory"
    LEXICON = "lexicon"
    EMBEDDING = "embedding"


@dataclass(frozen=True, slots=True)
class Limit:
    name: str  # as an error words it
    left: int
    is_money: bool = False  # in millionths; otherwise in requests

    def allows(self, cost: int) -> bool:
        return self.left >= (cost if self.is_money else 1)


def daily_cap(budget: BudgetSettings, purpose: str) -> int:
    return int(getattr(budget, purpose))


def cost_of(tokens: Tokens, prices: PriceSettings | None) -> int:
    """In millionths, since prices are per million tokens."""
    if prices is None:
        return 0
    cached_price = prices.input if prices.cached is None else prices.cached
    cached = min(tokens.cached, tokens.prompt)
    fresh = tokens.prompt - cached
    return math.ceil(fresh * prices.input + cached * cached_price + tokens.completion * prices.output)


def limits(
    budget: BudgetSettings, owner: str | None, account: Account, spent: Spent, cost: int
) -> Iterator[Limit]:
    """Every limit on the account's next request, which may cost up to `cost`. The widest come first."""
    purpose, cap = account.purpose, daily_cap(budget, account.purpose)
    requests = f"today's {purpose} budget of {cap} requests"
    yield Limit(requests, cap - spent.requests.total)
    ceilings = [
        (f"{period} ceiling of {money:g} (budget.{setting})", round(money * MILLION), tally)
        for period, setting, money, tally in (
            ("this month's", "monthly_money", budget.monthly_money, spent.month_cost),
            ("today's", "daily_money", budget.daily_money, spent.day_cost),
        )
        if money is not None
    ]
    for name, ceiling, tally in ceilings:
        yield Limit(name, ceiling - tally.total, is_money=True)
    if owner and account.user_id == owner:
        return

    if owner:
        reserved = "all but the owner's reserve of"
        if purpose == Purpose.CHAT:
            yield Limit(f"{reserved} {requests}", _unreserved(budget, cap, spent.requests))
        for name, ceiling, tally in ceilings:
            yield Limit(f"{reserved} {name}", _unreserved(budget, ceiling, tally), is_money=True)

    if purpose != Purpose.LABEL:  # groups share labels by taking turns
        yield from _shares(budget, account, requests, cap, spent.requests, least=1)
        if (money := _money_for_a_day(budget)) is not None:
            yield from _shares(budget, account, "today's money", money, spent.day_cost, cost, is_money=True)


def _unreserved(budget: BudgetSettings, allowance: int, used: Tally) -> int:
    reserve = min(math.ceil(allowance * budget.owner_reserve), allowance - 1)
    return allowance - used.total - max(0, reserve - used.by_owner)


def _shares(
    budget: BudgetSettings,
    account: Account,
    name: str,
    allowance: int,
    used: Tally,
    least: int,
    is_money: bool = False,
) -> Iterator[Limit]:
    """A share is never less than `least`, which is what one request takes."""
    for party, party_id, share, taken in (
        ("group", account.group_id, budget.group_share, used.by_group),
        ("member", account.user_id, budget.member_share, used.by_member),
    ):
        if party_id:
            left = max(least, round(allowance * share)) - taken
            yield Limit(f"this {party}'s share (budget.{party}_share) of {name}", left, is_money)


def _money_for_a_day(budget: BudgetSettings) -> int | None:
    if budget.daily_money is not None:
        return round(budget.daily_money * MILLION)
    if budget.monthly_money is not None:
        return round(budget.monthly_money * MILLION / _DAYS_IN_A_MONTH)
    return None
