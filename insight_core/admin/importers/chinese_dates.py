"""Chinese dates, respelled in digits. dateparser knows only some of these, and takes a millisecond each."""

import re

# Each names the twelve hours from this one on.
_PERIODS = {
    **dict.fromkeys(["凌晨", "清晨", "早晨", "早上", "上午"], 0),
    "中午": 10,
    **dict.fromkeys(["下午", "傍晚"], 12),
    **dict.fromkeys(["晚上", "夜里", "夜裡", "深夜", "半夜"], 17),
}
PERIOD = "|".join(_PERIODS)
WEEKDAY = "[(（]?(?:星期|周|週|礼拜|禮拜)[一二三四五六日天][)）]?"

_WEEKDAY, _PERIOD = re.compile(WEEKDAY), re.compile(PERIOD)
_DATE = re.compile(r"(\d{4}) *年 *(\d\d?) *月 *(\d\d?) *[日号號]? *")
_CLOCK = re.compile(r"(\d\d?) *[:时時点點] *(?:(半)|(\d\d?)(?:(?::| *分) *(\d\d?) *秒?| *分)?|[整钟鐘]?$)")


def in_digits(text: str) -> str:
    """From 2026年1月5日 星期一 晚上9点03分 to 2026-1-5 21:03. What it does not know stays."""
    period = _PERIOD.search(text)
    text = _DATE.sub(r"\1-\2-\3 ", _PERIOD.sub(" ", _WEEKDAY.sub(" ", text), count=1)).strip()

    def respelled(clock: re.Match[str]) -> str:
        hour, half, minute, second = clock.groups()
        hour_of_day = _hour_in(period[0], int(hour)) if period else int(hour)
        return f"{hour_of_day}:{30 if half else minute or 0:0>2}" + (f":{second:0>2}" if second else "")

    return _CLOCK.sub(respelled, text, count=1)


def _hour_in(period: str, hour: int) -> int:
    """Past 23 for 晚上12点, which no parser accepts: it may mean either end of its date."""
    start = _PERIODS[period]
    return hour if hour > 12 else start + (hour - start) % 12
