"""Message times, however their source spells them, and which of them to believe."""

from datetime import datetime
from zoneinfo import ZoneInfo

from insight_core.base.clock import DAY

_EARLIEST = 631_152_000  # 1990
_LATEST = 4_102_444_800  # 2100


def unix_seconds(moment: float | datetime, zone: ZoneInfo) -> int:
    """Accepts seconds, milliseconds and dates; a date with no offset is in `zone`."""
    if isinstance(moment, datetime):
        moment = (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()
    if moment >= _EARLIEST * 1000:
        moment /= 1000
    if not 0 <= moment < _LATEST:
        raise ValueError("time: not between 1970 and 2100")
    return int(moment)


def latest_believable(now: float) -> int:
    """A day ahead, which leaves room for a clock that was set in the wrong zone."""
    return int(now) + DAY


def is_believable(time: float, now: float) -> bool:
    return _EARLIEST <= time <= latest_believable(now)
