"""The grams that terms are made of: runs of Chinese characters, and of other scripts' words."""

import re
from collections.abc import Sequence
from functools import lru_cache

from insight_core.base.text import CHINESE, EMOTICON, fold_chat, tokens

Gram = tuple[str, ...]

BREAK = ""  # stands for whatever no term can span
MENTION = re.compile(r"@([^\s@,:]+)")

_LONGEST_MESSAGE = 300  # characters; anything longer was pasted
_NOT_PROSE = re.compile(rf"`+[^`]*`*|\[[^\]]{{1,8}}\]|<[^>]*>|://[!-~]*|{MENTION.pattern}|{EMOTICON}")
_SPACE_BESIDE_CHINESE = re.compile(rf" (?=[{CHINESE}])|(?<=[{CHINESE}]) ")


@lru_cache(4096)  # a replay counts the same messages again and again
def tokenize(text: str) -> Gram:
    """Ends with a BREAK. Code, emoticons and @names are left out."""
    if len(text) > _LONGEST_MESSAGE:
        return (BREAK,)
    return (*tokens(_NOT_PROSE.sub(",", fold_chat(text)), for_phrases=True), BREAK)


def is_chinese(token: str) -> bool:
    return "\u3400" <= token <= "\u9fff"


def spell(gram: Sequence[str]) -> str:
    return "".join(gram) if all(map(is_chinese, gram)) else _SPACE_BESIDE_CHINESE.sub("", " ".join(gram))
