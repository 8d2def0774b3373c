"""Text normalization shared by everything that compares or counts words."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from operator import add

import opencc

IMAGE, FACE, MEDIA = "[图片]", "[表情]", "[媒体]"
PLACEHOLDER = re.compile("|".join(map(re.escape, (IMAGE, FACE, MEDIA))))

# Every stage of a sweep reads a group's texts again, so caches of this size save the repeats.
RECENT_TEXTS = 400

_RUN = re.compile(r"([\u3400-\u9fff]+)|([^\W_\u3400-\u9fff]+(?:'[a-z]+)?)")
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+(?:'[a-z]+)?")  # what _RUN finds in ASCII, only faster


@cache
def _simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")


def one_line(text: str) -> str:
    return " ".join(text.split())


@lru_cache(RECENT_TEXTS)
def fold(text: str) -> str:
    """Erase differences of width, letter case and Chinese script."""
    if text.isascii():
        return text.lower()
    return str(_simplifier().convert(unicodedata.normalize("NFKC", text).casefold()))


def stands_in(term: str, folded: str) -> bool:
    """A Latin term must be a whole word: "op" is not in "stop"."""
    if term not in folded:
        return False
    before, after = (edge.isascii() and edge.isalnum() for edge in (term[0], term[-1]))
    return bool(re.search("(?<![a-z0-9])" * before + re.escape(term) + "(?![a-z0-9])" * after, folded))


def bigrams(run: str) -> Iterator[str]:
    return map(add, run, run[1:])


def terms(folded: str) -> list[str]:
    """Split folded text into Chinese character bigrams and the words of other scripts."""
    if folded.isascii():
        return _ASCII_WORD.findall(folded)
    found: list[str] = []
    for chinese, word in _RUN.findall(PLACEHOLDER.sub(" ", folded)):
        if len(chinese) > 1:
            found += bigrams(chinese)
        else:
            found.append(chinese or word)
    return found
