"""How a member asks to be forgotten, or recorded again."""

import re

from insight_core.base.text import fold

_END = r"[\s吧!！。.~～]*"
_FORGET_ME = re.compile(rf"(?:请|please )?(?:忘记我|忘了我|忘掉我|forget me){_END}")
_CONFIRM = re.compile(rf"(?:确认|确定|确认忘记我?|confirm){_END}")
_YES = re.compile(rf"(?:是的?|yes){_END}")
_OPT_IN = re.compile(rf"(?:可以记住我了|remember me again){_END}")
_LONGEST_PHRASE = 24

# Found in any message that holds one of the phrases, and cheap enough to look for in every one.
CONSENT_CUE = re.compile("[忘确確]|住我了|forget me|confirm|me again", re.IGNORECASE)


def asks_to_be_forgotten(text: str) -> bool:
    return _is(_FORGET_ME, text)


def confirms(text: str, *, was_asked: bool) -> bool:
    """A bare yes is a confirmation only as the answer to a warning."""
    return _is(_CONFIRM, text) or (was_asked and _is(_YES, text))


def opts_back_in(text: str) -> bool:
    return _is(_OPT_IN, text)


def _is(phrase: re.Pattern[str], text: str) -> bool:
    return len(text) <= _LONGEST_PHRASE and phrase.fullmatch(fold(text)) is not None
