"""The limits that have kept the bot from replying. A reply is refused before its limit is quite used up,
so the totals alone would not show it."""

import logging
from pathlib import Path

from pydantic import BaseModel

from insight_core.base.files import digest
from insight_core.base.health_records import read_record, record_lock, record_path, write_record
from insight_core.base.home import Home
from insight_core.base.settings.llm import BudgetSettings
from insight_core.llm.limits import Limit

log = logging.getLogger(__name__)


class Refusal(BaseModel):
    setting: str
    cause: str
    since: float
    until: float
    budget: str  # a digest: a changed budget starts with a clean record

    def stands(self, budget: BudgetSettings, now: float) -> bool:
        return now < self.until and self.budget == _digest(budget)


class _Record(BaseModel):
    refusals: list[Refusal]


def current_refusals(home: Home, budget: BudgetSettings, now: float) -> list[Refusal]:
    record = read_record(_path(home), _Record)
    return [each for each in record.refusals if each.stands(budget, now)] if record else []


def note_refusal(home: Home, budget: BudgetSettings, limit: Limit, now: float) -> None:
    refusal = Refusal(
        setting=limit.setting,
        cause=f"{limit.name} is spent",
        since=now,
        until=limit.renews_at.timestamp(),
        budget=_digest(budget),
    )
    try:
        with record_lock(home, "refusals"):
            standing = current_refusals(home, budget, now)
            if all(each.setting != limit.setting for each in standing):
                write_record(_path(home), _Record(refusals=[*standing, refusal]))
    except OSError as problem:  # the caller needs the request's own outcome
        log.error("The refused reply was not noted: %s", problem)


def _digest(budget: BudgetSettings) -> str:
    return digest(budget.model_dump_json().encode())


def _path(home: Home) -> Path:
    return record_path(home, "refusals")
