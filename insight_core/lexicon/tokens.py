"""Cutting chat into the units that terms are made of: single Chinese characters, and other scripts' words."""

import re
from collections.abc import Sequence
from functools import lru_cache

from insight_core.style.local.utterance import EMOTICON, fold_chat

Gram = tuple[str, ...]

BREAK = ""  # stands for whatever no term can span
MENTION = re.compile(r"@([^\s@,:]+)")

_LONGEST_MESSAGE = 300  # characters; anything longer was pasted
_CHINESE = "\u3400-\u9fff"
_NOT_PROSE = re.compile(rf"`+[^`]*`*|\[[^\]]{{1,8}}\]|<[^>]*>|://[!-~]*|{MENTION.pattern}|{EMOTICON}")
_TOKEN = re.compile(
    rf"([{_CHINESE}]|[^\W{_CHINESE}]+(?:['./-][a-z0-9]+)*)(?:(?<![{_CHINESE}]) (?=[^\W{_CHINESE}]))?|\W+"
)
_SPACE_BESIDE_CHINESE = re.compile(rf" (?=[{_CHINESE}])|(?<=[{_CHINESE}]) ")


@lru_cache(4096)  # a replay counts the same messages again and again
def tokenize(text: str) -> Gram:
    """Ends with a BREAK. Code, emoticons and @names are left out."""
    if len(text) > _LONGEST_MESSAGE:
        return (BREAK,)
    return (*_TOKEN.findall(_NOT_PROSE.sub(",", fold_chat(text))), BREAK)


def is_chinese(token: str) -> bool:
    return "\u3400" <= token <= "\u9fff"


def spell(gram: Sequence[str]) -> str:
    return "".join(gram) if all(map(is_chinese, gram)) else _SPACE_BESIDE_CHINESE.sub("", " ".join(gram))
