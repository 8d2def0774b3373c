"""verdict.json and fleet_verdict.json."""

from enum import StrEnum
from pathlib import Path

from insight_core.base.home import Home
from insight_core.base.materialized import Document

VERDICT_FILE = "verdict.json"


def fleet_verdict_file(home: Home) -> Path:
    return home.data / "fleet_verdict.json"


class State(StrEnum):
    COLLECTING = "collecting"
    NO_HARM_SHOWN = "no_harm_shown"
    TRIPPED = "tripped"


class Rate(Document):
    """A share of turns, with its 95% interval."""

    value: float
    low: float
    high: float


class ArmReport(Document):
    group_days: int
    turns: int
    follow_ups: int
    negatives: int
    follow_up_rate: Rate | None  # None with no turns
    negative_rate: Rate | None


class Verdict(Document):
    bot_id: str | None  # None for the fleet, as is group_id
    group_id: str | None
    state: State
    reason: str
    injected: ArmReport
    control: ArmReport
    z: float | None
    tripped_at: float | None
    resumed_at: float | None
