"""How a member asks to be forgotten, or recorded again."""

import re

from insight_core.base.text import fold

_END = r"[\s吧!！。.~～]*"
_FORGET_ME = re.compile(rf"(?:请|please )?(?:忘记我|忘了我|忘掉我|forget me){_END}")
_CONFIRM = re.compile(rf"(?:确认|确定|确认忘记我?|confirm){_END}")
_YES = re.compile(rf"(?:是的?|yes){_END}")
OPT_IN_PHRASE = re.compile("可以[记記]住我了|remember me again", re.IGNORECASE)
_OPT_IN = re.compile(rf"(?:{OPT_IN_PHRASE.pattern}){_END}")
_LONGEST_PHRASE = 24


def asks_to_be_forgotten(text: str) -> bool:
    return _is(_FORGET_ME, text)


def confirms(text: str, *, addressed: bool) -> bool:
    """A bare yes in a group may be meant for anyone, and an erasure cannot be undone."""
    return _is(_CONFIRM, text) or asks_to_be_forgotten(text) or (addressed and _is(_YES, text))


def opts_back_in(text: str) -> bool:
    return _is(_OPT_IN, text)


def _is(phrase: re.Pattern[str], text: str) -> bool:
    return len(text) <= _LONGEST_PHRASE and phrase.fullmatch(fold(text)) is not None
