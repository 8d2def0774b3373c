"""Times, however people and spreadsheets spell them. One that can be read in two ways is refused."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cached_property
from zoneinfo import ZoneInfo

from dateutil import parser

from insight_core.admin.importers.chinese_dates import in_digits
from insight_core.base.errors import InputError
from insight_core.base.messages.times import unix_seconds

_FIX = "write it as 2026-09-21 22:13:20, or in Unix seconds"
_LONGEST = 64
_UNIX = re.compile(r"\d{9,10}(?:\.\d+)?|\d{12,13}(?:\.0+)?")
_SERIAL = re.compile(r"[3-6]\d{4}[.,]\d+")  # a spreadsheet's count of days
_SERIAL_START = datetime.fromisoformat("1899-12-30")
_TIME_OF_DAY = re.compile(r"\d:\d\d|\d{8}T?\d{6}")
_TO_THE_MINUTE = re.compile(r"(?<![\d:+-])\d\d?:\d\d(?![\d:])")
_USUAL = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?) +(\d\d?):(\d\d)(?::(\d\d))?")
_YEAR_FIRST = re.compile(r"\d{4}")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]\d{4}")
_MONTHS = 12
# A part that the text leaves out differs between these two.
_FILLERS = (datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-03"))


@dataclass
class FileDates:
    """The times of one file. `all_times` is gone through only if one of them is like 01/02/2026."""

    zone: ZoneInfo
    all_times: Callable[[], Iterable[str]]

    def read(self, text: str) -> int:
        date = _YEAR_LAST.match(text)
        is_open = date and max(int(date[1]), int(date[2])) <= _MONTHS
        return spelled_time(text, self.zone, day_first=self._day_first if is_open else None)

    @cached_property
    def _day_first(self) -> bool | None:
        dates = filter(None, map(_YEAR_LAST.match, self.all_times()))
        shown = {place == 1 for date in dates for place in (1, 2) if int(date[place]) > _MONTHS}
        return shown.pop() if len(shown) == 1 else None


def spelled_time(text: str, zone: ZoneInfo, *, day_first: bool | None = None) -> int:
    """Unix seconds. A date with no offset is in `zone`."""
    text = text.strip()
    if not text:
        raise InputError("time is missing")
    try:
        return unix_seconds(_moment(text, day_first), zone)
    except ValueError, ArithmeticError:
        raise InputError(f"time is not a date and time between 1970 and 2100; {_FIX}") from None


def lacks_seconds(text: str) -> bool:
    """Of a time that `spelled_time` reads."""
    return bool(_TO_THE_MINUTE.search(_plain(text)))


def _plain(text: str) -> str:
    return text if text.isascii() else in_digits(unicodedata.normalize("NFKC", text))


def _moment(text: str, day_first: bool | None) -> float | datetime:
    if len(text) > _LONGEST:
        raise ValueError
    if _UNIX.fullmatch(text):
        return float(text)
    if _SERIAL.fullmatch(text):
        return _SERIAL_START + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    text = _plain(text)
    if not _TIME_OF_DAY.search(text):
        raise ValueError
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if usual := _USUAL.fullmatch(text):  # many times faster than the parser
        year, month, day, hour, minute, second = map(int, usual.groups("0"))
        return datetime(year, month, day, hour, minute, second)  # noqa: DTZ001  # the caller knows the zone
    return _only_reading(text, day_first)


def _only_reading(text: str, day_first: bool | None) -> datetime:
    if _YEAR_FIRST.match(text):
        orders = [(False, True)]
    elif day_first is None:
        orders = [(False, False), (True, False), (False, True)]
    else:
        orders = [(day_first, False)]
    # The parser gives "UTC+8" the sign that POSIX does, which nobody means.
    text = re.sub(r"(?:UTC|GMT)(?=[+-])", "", text)
    readings: set[datetime] = {
        parser.parse(text, default=filler, dayfirst=day, yearfirst=year, tzinfos=_zone)
        for day, year in orders
        for filler in _FILLERS
    }
    if len(readings) > 1:
        raise InputError(f"time {text} can be read as more than one date; {_FIX}")
    return readings.pop()


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is None and name:
        raise InputError(f"time has a zone's abbreviation, which can stand for several; {_FIX}")
    return None if offset is None else timezone(timedelta(seconds=offset)) if offset else UTC
