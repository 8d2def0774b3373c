"""Phone numbers and account numbers, told apart from dates, prices and "2333333"."""

import re

from insight_core.base.safety.rules import Hazard, Rule

_DIGITS = "0123456789"
_NUMERALS = {
    "0": "零〇⓿",
    "1": "一壹幺❶➀",
    "2": "二贰❷➁",
    "3": "三叁❸➂",
    "4": "四肆❹➃",
    "5": "五伍❺➄",
    "6": "六陆❻➅",
    "7": "七柒❼➆",
    "8": "八捌❽➇",
    "9": "九玖❾➈",
}
_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_DIGIT_OF = {numeral: digit for digit, numerals in _NUMERALS.items() for numeral in numerals}
_DIGIT_OF |= dict(zip(_NAMES, _DIGITS, strict=True))
_SPELLED_DIGIT = re.compile(rf"[{''.join(_NUMERALS.values())}]|\b(?:{'|'.join(_NAMES)})\b")
_MAYBE_DIGIT = re.compile(rf"[\da-z{''.join(_NUMERALS.values())}](?:(?<=[a-z])[a-z]+)?")  # quick to count

_SHORTEST_ACCOUNT, _SHORTEST_PHONE = 6, 7
_HARMLESS_FORMAT = re.compile(
    r"(?<![\d.:/-])(?:"
    r"(?:19|20)\d\d[-/.][01]?\d[-/.][0-3]?\d|[0-3]?\d[-/.][0-3]?\d[-/.](?:19|20)\d\d"  # dates
    r"|(?:19|20)\d\d ?[-~/] ?(?:19|20)\d\d"  # years
    r"|[0-2]?\d:[0-5]\d(?::[0-5]\d)?(?:-[0-2]?\d:[0-5]\d)?"  # times
    r"|[1-9]\d{0,2}(?:,\d{3}){1,2}|[1-9]\d?00+ ?[-~] ?[1-9]\d?00+"  # amounts
    r")(?![-.,]?\d)"
)
EXPRESSIVE = re.compile(
    r"(\d)\1+|(?:2+3{2,}+)+|[1-9]\d?0{4,7}|5201314|1314520|114514|1919810|7758258|1234567?8?9?|7654321"
)
_SPACED_DIGITS = re.compile(r"\d(?:[\W_]{0,6}+\d)*+")
# A mainland mobile number has so fixed a shape that it shows even through filler words.
PADDED_MOBILE = re.compile(r"(?<!\d)1[3-9](?:[^\d点分月日号年块元个级岁万:]{0,2}+\d){9}(?!\d)")
_NON_DIGIT = re.compile(r"\D")
_UNBROKEN_DIGITS = re.compile(rf"\d{{{_SHORTEST_ACCOUNT},}}")


def in_digits(text: str) -> str:
    return _SPELLED_DIGIT.sub(lambda spelled: _DIGIT_OF[spelled.group()], text)


def _holds_phone_number(text: str) -> bool:
    if len(_MAYBE_DIGIT.findall(text)) < _SHORTEST_PHONE:
        return False
    numeric = in_digits(text)
    if len(_NON_DIGIT.sub("", numeric)) < _SHORTEST_PHONE:
        return False
    numeric = _HARMLESS_FORMAT.sub("x", numeric)
    if PADDED_MOBILE.search(numeric):
        return True
    # Plain unbroken digits are reported as a long number.
    runs = (run for run in _SPACED_DIGITS.findall(numeric) if not (run.isdigit() and run in text))
    return any(_is_dialable(_NON_DIGIT.sub("", run)) for run in runs)


def _is_dialable(digits: str) -> bool:
    return len(digits) >= _SHORTEST_PHONE and not EXPRESSIVE.fullmatch(digits)


def _holds_long_number(text: str) -> bool:
    return any(not EXPRESSIVE.fullmatch(digits) for digits in _UNBROKEN_DIGITS.findall(text))


NUMBER_RULES = (
    # "One" alone is too common a word to be a cue, and no real number is all ones.
    Rule(Hazard.PHONE_NUMBER, frozenset({*_DIGITS, *_DIGIT_OF} - {"一", "one"}), _holds_phone_number),
    Rule(Hazard.LONG_NUMBER, frozenset(_DIGITS), _holds_long_number),
)
