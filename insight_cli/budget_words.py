"""A budget as people say it: "50 a month", "2 million tokens a day", "每天3元"."""

import re
import unicodedata
from decimal import Decimal

from insight_core.base.errors import InputError

EXAMPLES = "50 a month, 3 a day or 2 million tokens a day"

_SCALES = {"k": 10**3, "thousand": 10**3, "m": 10**6, "million": 10**6, "万": 10**4, "百万": 10**6}
_DAY = re.compile(r"(?:\b(?:an?|per|each|every) +|/ *)day\b|\bdaily\b|[每一/] *[天日]")
_MONTH = re.compile(r"(?:\b(?:an?|per|each|every) +|/ *)month\b|\bmonthly\b|[每一/] *个?月")
_AMOUNT = re.compile(
    r"(?P<sign>[$¥€£])? *(?P<number>(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?) *"
    rf"(?P<scale>{'|'.join(_SCALES)})? *"
    r"(?:(?P<tokens>个? *tokens?|词元)|(?P<currency>元|块钱?|美元|yuan|rmb|cny|usd|dollars?|euros?))?"
)
# A bare number from here up was more likely meant as tokens, and as money it would be no ceiling at all.
_TOO_MUCH_MONEY = 10_000
_LONGEST_MONTH = 31


def read_budget(words: str) -> dict[str, float]:
    """The setting under `[budget]` that says the same."""
    rest, days = _DAY.subn(" ", unicodedata.normalize("NFKC", words).lower())
    rest, months = _MONTH.subn(" ", rest)
    if days + months != 1 or not (said := _AMOUNT.fullmatch(rest.strip())):
        raise InputError(f"The budget needs one amount and one period, such as {EXAMPLES}.")
    amount = Decimal(said["number"].replace(",", "")) * _SCALES.get(said["scale"], 1)
    if said["tokens"]:
        return {"daily_tokens": int(amount) // (_LONGEST_MONTH if months else 1)}
    if amount >= _TOO_MUCH_MONEY and not (said["sign"] or said["currency"]):
        raise InputError(f"Is a budget of {amount:,} in tokens or in money? Add `tokens` or the currency.")
    return {"monthly_money" if months else "daily_money": float(amount)}


def read_prices(words: str) -> dict[str, float]:
    """Two numbers, for a million tokens in and out."""
    numbers = re.split(r"[\s,/]+", unicodedata.normalize("NFKC", words).strip())
    if len(numbers) != 2 or not all(re.fullmatch(r"\d+(?:\.\d+)?", each) for each in numbers):
        raise InputError("The prices need two numbers, for a million tokens in and out, such as 2/8.")
    return dict(zip(("input", "output"), map(float, numbers), strict=True))
