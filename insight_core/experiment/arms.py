"""The two arms of a group's or the fleet's experiment, from the counts by group-day."""

from typing import NamedTuple

from sqlalchemy import Connection, select

from insight_core.db.breakers import FLEET, Breaker
from insight_core.db.schema.experiment import exposure_days
from insight_core.experiment.evidence import Arm, GroupDay

# Bounds the work, and keeps a long harmless past from hiding new harm in a large fleet.
NEWEST_GROUP_DAYS = 10_000


class Arms(NamedTuple):
    injected: Arm
    control: Arm


def read_arms(connection: Connection, breaker: Breaker) -> Arms:
    counts = exposure_days.c
    newest = select(exposure_days).where(counts.resumed_at >= breaker.resumed_at)
    if breaker.scope != FLEET:
        newest = newest.filter_by(chat_id=breaker.scope)
    newest = newest.order_by(counts.day.desc(), counts.chat_id.desc()).limit(NEWEST_GROUP_DAYS)
    # The parts of a day that someone else's resume split are still one group-day.
    days: dict[tuple[bool, int, str], GroupDay] = {}
    for row in connection.execute(newest):
        key = row.control, row.chat_id, row.day
        part = days.get(key, GroupDay(0, 0, 0))
        days[key] = GroupDay(
            part.turns + row.turns, part.follow_ups + row.follow_ups, part.negatives + row.negatives
        )
    arms = {False: Arm(), True: Arm()}
    for (control, _, _), day in days.items():
        arms[control] = arms[control].with_day(day)
    return Arms(injected=arms[False], control=arms[True])
