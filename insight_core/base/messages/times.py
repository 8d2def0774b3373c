"""Message times, however their source spells them, and which of them to believe."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from insight_core.base.clock import DAY
from insight_core.base.messages.model import Message

_EARLIEST = 631_152_000  # 1990
_LATEST = 4_102_444_800  # 2100
_WITNESSES = 2
_WITNESSES_WITHIN = 7 * DAY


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


def latest_corroborated(newest_first: Sequence[int]) -> int:
    """The newest time that others bear out, so that a stray row or two cannot move it. 0 if there is none."""
    for time, earlier in zip(newest_first, newest_first[_WITNESSES:], strict=False):
        if time - earlier <= _WITNESSES_WITHIN:
            return time
    return newest_first[min(_WITNESSES, (len(newest_first) - 1) // 2)] if newest_first else 0


def redated(messages: Sequence[Message], now: float) -> list[Message]:
    """A message whose time cannot be right gets that of its neighbour."""
    last = next((each.time for each in messages if is_believable(each.time, now)), int(now))
    mended = []
    for each in messages:
        last = each.time if is_believable(each.time, now) else last
        mended.append(each if each.time == last else replace(each, time=last))
    return mended
