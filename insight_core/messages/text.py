"""Text normalization shared by everything that compares or counts words."""

import re
import unicodedata
from functools import cache

import opencc

IMAGE, FACE, MEDIA = "[图片]", "[表情]", "[媒体]"
PLACEHOLDER = re.compile("|".join(map(re.escape, (IMAGE, FACE, MEDIA))))

_RUN = re.compile(r"([\u3400-\u9fff]+)|([^\W_\u3400-\u9fff]+(?:'[a-z]+)?)")


@cache
def _simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")


def one_line(text: str) -> str:
    return " ".join(text.split())


def fold(text: str) -> str:
    """Erase differences of width, letter case and Chinese script."""
    if text.isascii():
        return text.lower()
    return str(_simplifier().convert(unicodedata.normalize("NFKC", text).casefold()))


def terms(folded: str) -> list[str]:
    """Split folded text into Chinese character bigrams and the words of other scripts."""
    found: list[str] = []
    for chinese, word in _RUN.findall(PLACEHOLDER.sub(" ", folded)):
        if len(chinese) > 1:
            found.extend(chinese[start : start + 2] for start in range(len(chinese) - 1))
        else:
            found.append(chinese or word)
    return found
