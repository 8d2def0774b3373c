"""Time is Unix seconds everywhere, and a day is a day in the configured zone."""

from collections.abc import Callable
from datetime import datetime
from zoneinfo import ZoneInfo

HOUR = 3600
DAY = 24 * HOUR

Clock = Callable[[], float]


def day_of(moment: float, zone: ZoneInfo) -> str:
    return datetime.fromtimestamp(moment, zone).date().isoformat()


def minute_of(moment: float, zone: ZoneInfo) -> str:
    return f"{datetime.fromtimestamp(moment, zone):%Y-%m-%d %H:%M}"
