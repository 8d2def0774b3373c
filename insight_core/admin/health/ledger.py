"""Which problems have been told, and which alerts are still to be delivered."""

from typing import Literal

from pydantic import BaseModel

from insight_core.admin.health.problems import Problem, Report
from insight_core.base.health_records import read_record, record_path, write_record
from insight_core.base.home import Home
from insight_core.base.settings.alerts import Rule

_NAME = "alerts"
_MOST_UNSENT = 200


class Alert(BaseModel):
    event: Literal["started", "ended"]
    trouble: Problem  # the key in alerts.json
    time: float


class Ledger(BaseModel):
    told: dict[str, Problem] = {}
    changing_since: dict[str, float] = {}  # problems that have come or gone, but not yet for long enough
    unsent: list[Alert] = []
    failure: str | None = None  # why the first of them was not delivered

    def update(self, report: Report, now: float, hold_seconds: float) -> None:
        """Queue an alert for each problem that has been there, or been gone, for `hold_seconds`."""
        found = {each.key: each for each in report.problems if each.rule is not Rule.WEBHOOK}
        started = {key: each for key, each in found.items() if key not in self.told}
        ended = {
            key: each
            for key, each in self.told.items()
            if key not in found and each.rule not in report.unjudged
        }
        self.changing_since = {key: self.changing_since.get(key, now) for key in started | ended}
        for key, problem in (ended | started).items():
            if now - self.changing_since[key] < hold_seconds:
                continue
            since = self.changing_since.pop(key)
            if key in started:
                self.told[key] = problem
            else:
                del self.told[key]
            self.unsent.append(
                Alert(event="started" if key in started else "ended", trouble=problem, time=since)
            )
        del self.unsent[:-_MOST_UNSENT]


def read_ledger(home: Home) -> Ledger:
    return read_record(record_path(home, _NAME), Ledger) or Ledger()


def write_ledger(home: Home, ledger: Ledger) -> None:
    write_record(record_path(home, _NAME), ledger)
