"""The budget's rules: which limits stand in a request's way, and how much each has left."""

import math
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta

from insight_core.base.settings.llm import BudgetSettings
from insight_core.db.usage import Account, Amounts, Spent, Tally, Unit
from insight_core.llm.budget import Ceiling, Purpose, ceilings, daily_cap

_DAYS_IN_A_MONTH = 30
# Groups are busiest in the evening, so a flood by day leaves this part of a daily ceiling.
_EVENING = time(18)
_EVENING_RESERVE = 0.2
# What each circle of purposes may take of a day's background part. The sweep comes first in the day,
# so labels leave some for memories, and learning leaves some for deciding and recall.
_BACKGROUND_PARTS = {
    frozenset(Purpose) - {Purpose.CHAT}: 1.0,
    frozenset({Purpose.LABEL, Purpose.MEMORY, Purpose.LEXICON}): 0.8,
    frozenset({Purpose.LABEL}): 0.6,
}


@dataclass(frozen=True, slots=True)
class Limit:
    name: str  # as an error words it
    setting: str  # the key under `[budget]` that would raise it
    unit: Unit
    left: int
    renews_at: datetime

    def allows(self, cost: Amounts) -> bool:
        return self.left >= cost.of(self.unit)

    def narrowed(self, name: str, left: float, setting: str | None = None) -> Limit:
        return replace(self, name=f"{name} {self.name}", left=round(left), setting=setting or self.setting)


@dataclass(frozen=True, slots=True)
class Request:
    """The account's next request, as the budget sees it."""

    budget: BudgetSettings
    owner: str | None
    account: Account
    cost: Amounts  # at most
    spent: Spent
    now: datetime  # in the configured zone

    def limits(self) -> Iterator[Limit]:
        """The widest come first."""
        purpose, cap = self.account.purpose, daily_cap(self.budget, self.account.purpose)
        asked = self.spent.today(Unit.REQUESTS, [purpose])
        name = f"today's {purpose} budget of {cap} requests"
        requests = Limit(name, purpose, Unit.REQUESTS, cap - asked.total, self._day_after(1))
        whole = {ceiling: self._whole(ceiling) for ceiling in ceilings(self.budget)}
        yield requests
        yield from whole.values()
        if self.owner and self.account.user_id == self.owner:
            return

        if self._is_reply:
            yield from self._owners_reserve(requests, cap, asked)
        for ceiling, limit in whole.items():
            yield from self._owners_reserve(limit, ceiling.amount, self._used(ceiling))
            yield from self._evening_reserve(ceiling, limit)
            if not self._is_reply:
                yield from self._room_for_replies(ceiling, limit)
        if purpose != Purpose.LABEL:  # groups share labels by taking turns
            yield from self._shares(requests, cap, asked)
            # A month's money is shared out by the day, unless the day has a ceiling of its own.
            for ceiling in {each.unit: each for each in whole}.values():
                yield from self._shares_of(ceiling)

    @property
    def _is_reply(self) -> bool:
        return self.account.purpose == Purpose.CHAT

    @property
    def _evening(self) -> datetime:
        return datetime.combine(self.now, _EVENING, self.now.tzinfo)

    @property
    def _days_left(self) -> int:
        """In the month, today included."""
        return monthrange(self.now.year, self.now.month)[1] - self.now.day + 1

    def _day_after(self, days: int) -> datetime:
        return datetime.combine(self.now + timedelta(days), time(), self.now.tzinfo)

    def _used(self, ceiling: Ceiling) -> Tally:
        return Tally(self.spent.month_cost) if ceiling.is_monthly else self.spent.today(ceiling.unit, Purpose)

    def _whole(self, ceiling: Ceiling) -> Limit:
        renews_at = self._day_after(self._days_left if ceiling.is_monthly else 1)
        left = ceiling.amount - self._used(ceiling).total
        return Limit(str(ceiling), ceiling.setting, ceiling.unit, left, renews_at)

    def _part(self, unit: Unit, size: float) -> int:
        """A part is never too small for one request."""
        return max(self.cost.of(unit), round(size))

    def _owners_reserve(self, whole: Limit, allowance: int, used: Tally) -> Iterator[Limit]:
        if self.owner:
            reserve = min(math.ceil(allowance * self.budget.owner_reserve), allowance - 1)
            unused = max(0, reserve - used.by_owner)
            yield whole.narrowed("all but the owner's reserve of", whole.left - unused)

    def _evening_reserve(self, ceiling: Ceiling, whole: Limit) -> Iterator[Limit]:
        if not ceiling.is_monthly and not (self._is_reply and self.now >= self._evening):
            by_day = self._part(ceiling.unit, ceiling.amount * (1 - _EVENING_RESERVE))
            limit = whole.narrowed("all but the evening's part of", by_day - self._used(ceiling).total)
            yield replace(limit, renews_at=self._evening) if self._is_reply else limit

    def _room_for_replies(self, ceiling: Ceiling, whole: Limit) -> Iterator[Limit]:
        unit, a_day, name = ceiling.unit, _for_a_day(ceiling), "the background work's part of"
        reserve = a_day * self.budget.reply_reserve
        unused = max(0, reserve - self.spent.today(unit, [Purpose.CHAT]).total)
        later = reserve * (self._days_left - 1) if ceiling.is_monthly else 0
        yield whole.narrowed(name, whole.left - unused - later)
        for purposes, part in _BACKGROUND_PARTS.items():
            if self.account.purpose in purposes:
                left = self._part(unit, (a_day - reserve) * part) - self.spent.today(unit, purposes).total
                yield whole.narrowed(name, left)

    def _shares_of(self, ceiling: Ceiling) -> Iterator[Limit]:
        """Each purpose has its own, so that a group's background work takes nothing from its replies."""
        allowance, renews_at = _for_a_day(ceiling), self._day_after(1)
        if not self._is_reply:
            allowance *= 1 - self.budget.reply_reserve
        elif self.now < self._evening:
            allowance, renews_at = allowance * (1 - _EVENING_RESERVE), self._evening
        today = Limit(f"today's {ceiling.unit}", ceiling.setting, ceiling.unit, 0, renews_at)
        return self._shares(today, allowance, self.spent.today(ceiling.unit, [self.account.purpose]))

    def _shares(self, whole: Limit, allowance: float, used: Tally) -> Iterator[Limit]:
        for party, party_id, share, taken in (
            ("group", self.account.group_id, self.budget.group_share, used.by_group),
            ("member", self.account.user_id, self.budget.member_share, used.by_member),
        ):
            if party_id:
                setting, left = f"{party}_share", self._part(whole.unit, allowance * share) - taken
                yield whole.narrowed(f"this {party}'s share (budget.{setting}) of", left, setting)


def _for_a_day(ceiling: Ceiling) -> float:
    return ceiling.amount / (_DAYS_IN_A_MONTH if ceiling.is_monthly else 1)
