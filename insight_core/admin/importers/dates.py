"""Times, however people and spreadsheets spell them. One that can be read in two ways is refused."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from dateutil import parser

from insight_core.base.errors import InputError
from insight_core.base.messages.times import unix_seconds

_FIX = "write it as 2026-09-21 22:13:20, or in Unix seconds"
_LONGEST = 64
_UNIX = re.compile(r"\d{9,10}(?:\.\d+)?|\d{12,13}(?:\.0+)?")
_SERIAL = re.compile(r"[3-6]\d{4}[.,]\d+")  # a spreadsheet's count of days
_SERIAL_START = datetime.fromisoformat("1899-12-30")
_TIME_OF_DAY = re.compile(r"\d:\d\d|\d{8}T?\d{6}")
_YEAR_FIRST = re.compile(r"\d{4}")
_HALF_DAY = re.compile(r"([上下])午\s*([\d:]+)")
_CHINESE = str.maketrans("年月日时分秒：", "-- :: :")
# A part that the text leaves out differs between these two.
_FILLERS = (datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-03"))


def spelled_time(text: str, zone: ZoneInfo) -> int:
    """Unix seconds. A date with no offset is in `zone`."""
    text = text.strip()
    if not text:
        raise InputError("time is missing")
    try:
        return unix_seconds(_moment(text), zone)
    except ValueError, ArithmeticError:
        raise InputError(f"time is not a date and time between 1970 and 2100; {_FIX}") from None


def _moment(text: str) -> float | datetime:
    if _UNIX.fullmatch(text):
        return float(text)
    if _SERIAL.fullmatch(text):
        return _SERIAL_START + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    text = _HALF_DAY.sub(
        lambda half: f"{half[2]} {'AM' if half[1] == '上' else 'PM'}", text.translate(_CHINESE)
    )
    if len(text) > _LONGEST or not _TIME_OF_DAY.search(text):
        raise ValueError
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    orders = [(False, True)] if _YEAR_FIRST.match(text) else [(False, False), (True, False), (False, True)]
    # The parser gives "UTC+8" the sign that POSIX does, which nobody means.
    text = re.sub(r"(?:UTC|GMT)(?=[+-])", "", text)
    readings: set[datetime] = {
        parser.parse(text, default=filler, dayfirst=day_first, yearfirst=year_first, tzinfos=_zone)
        for day_first, year_first in orders
        for filler in _FILLERS
    }
    if len(readings) > 1:
        raise InputError(f"time {text} can be read as more than one date; {_FIX}")
    return readings.pop()


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is None and name:
        raise InputError(f"time has a zone's abbreviation, which can stand for several; {_FIX}")
    return None if offset is None else timezone(timedelta(seconds=offset)) if offset else UTC
