"""What the operator allows: a cap on each purpose's requests, and ceilings over them all."""

from dataclasses import dataclass
from enum import StrEnum

from insight_core.base.settings.llm import BudgetSettings
from insight_core.db.usage import Unit

MILLION = 1_000_000


class Purpose(StrEnum):
    """Each has a daily cap of the same name under `[budget]`."""

    LABEL = "label"
    CHAT = "chat"
    DECISION = "decision"
    MEMORY = "memory"
    LEXICON = "lexicon"
    EMBEDDING = "embedding"


@dataclass(frozen=True, slots=True)
class Ceiling:
    setting: str
    unit: Unit
    amount: int  # money is in millionths
    is_monthly: bool = False

    @property
    def period(self) -> str:
        return "this month's" if self.is_monthly else "today's"

    @property
    def size(self) -> str:
        return f"{self.amount:,} tokens" if self.unit is Unit.TOKENS else f"{self.amount / MILLION:g}"

    def __str__(self) -> str:
        return f"{self.period} ceiling of {self.size} (budget.{self.setting})"


def daily_cap(budget: BudgetSettings, purpose: str) -> int:
    return int(getattr(budget, purpose))


def ceilings(budget: BudgetSettings) -> list[Ceiling]:
    """Those in force, of which there is always one."""
    found = []
    if budget.monthly_money is not None:
        found.append(
            Ceiling("monthly_money", Unit.MONEY, round(budget.monthly_money * MILLION), is_monthly=True)
        )
    if budget.daily_money is not None:
        found.append(Ceiling("daily_money", Unit.MONEY, round(budget.daily_money * MILLION)))
    if budget.token_ceiling is not None:
        found.append(Ceiling("daily_tokens", Unit.TOKENS, budget.token_ceiling))
    return found
