"""Normalizing and splitting text, for everything that compares or counts words.

Shipped weights and stored ban fingerprints hold hashes of what these functions return.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import repeat
from operator import add
from zlib import crc32

import opencc

IMAGE, FACE, MEDIA = "[图片]", "[表情]", "[媒体]"
PLACEHOLDER = re.compile("|".join(map(re.escape, (IMAGE, FACE, MEDIA))))

# Every stage of a sweep reads a group's texts again, so caches of this size save the repeats.
RECENT_TEXTS = 400

CHINESE = "\u3400-\u9fff"  # goes inside a character class
EMOTICON = (
    r":[a-z_+-][a-z0-9_+-]{1,30}:|(?<![a-z0-9])(?:[:;=]-?[)(dpo/](?![a-z0-9])|<3|\^_*\^)"
    rf"|\[(?:doge|[{CHINESE}]\w{{0,3}})\]"
)
SEPARATORS = re.compile(r"[\W_]+")

_CHINESE_RUN = re.compile(f"[{CHINESE}]+")
_WORD = re.compile(rf"[^\W_{CHINESE}]+(?:'[a-z]+)?")
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+(?:'[a-z]+)?")  # what _WORD finds in ASCII, only faster
_RUN_OR_WORD = re.compile(f"({_CHINESE_RUN.pattern})|({_WORD.pattern})")
_TOKEN = re.compile(rf"{EMOTICON}|[a-z]+(?:'[a-z]+)?|\d+|\S")
_PHRASE_TOKEN = re.compile(
    rf"([{CHINESE}]|[^\W{CHINESE}]+(?:['./-][a-z0-9]+)*)(?:(?<![{CHINESE}]) (?=[^\W{CHINESE}]))?|\W+"
)
_STRETCHED = re.compile(r"(.)\1\1\1+")


@cache
def _simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")


def one_line(text: str) -> str:
    return " ".join(text.split())


def squeeze(text: str) -> str:
    """Keep only letters and digits."""
    return SEPARATORS.sub("", text)


@lru_cache(RECENT_TEXTS)
def fold(text: str) -> str:
    """Erase differences of width, letter case and Chinese script."""
    if text.isascii():
        return text.lower()
    # This is NFKC in two steps, the second of which Python can skip for nearly all Chinese text.
    return _simplified(unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text)).casefold())


@lru_cache(RECENT_TEXTS)
def _simplified(text: str) -> str:
    return str(_simplifier().convert(text))


@lru_cache(RECENT_TEXTS)
def fold_chat(text: str) -> str:
    """Fold the text, drop its media, and cut "哈哈哈哈哈" down to three."""
    folded = fold(PLACEHOLDER.sub(" ", text)).replace("’", "'")
    return _STRETCHED.sub(lambda stretch: stretch[1] * 3, folded).strip()


def stands_in(term: str, folded: str) -> bool:
    """A Latin term must be a whole word: "op" is not in "stop"."""
    if term not in folded:
        return False
    before, after = (edge.isascii() and edge.isalnum() for edge in (term[0], term[-1]))
    return bool(re.search("(?<![a-z0-9])" * before + re.escape(term) + "(?![a-z0-9])" * after, folded))


def words(text: str) -> list[str]:
    """The words of every script but Chinese, which marks no word boundaries."""
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


def chinese_runs(text: str) -> list[str]:
    return [] if text.isascii() else _CHINESE_RUN.findall(text)


def bigrams(run: str) -> Iterator[str]:
    return map(add, run, run[1:])


def terms(folded: str) -> list[str]:
    """Words and Chinese character bigrams, in order: what two texts are compared by."""
    if folded.isascii():
        return words(folded)
    found: list[str] = []
    for chinese, word in _RUN_OR_WORD.findall(PLACEHOLDER.sub(" ", folded)):
        if len(chinese) > 1:
            found += bigrams(chinese)
        else:
            found.append(chinese or word)
    return found


def tokens(folded: str, *, for_phrases: bool = False) -> list[str]:
    """Words, emoticons and single other characters, in order: what a model of sequences reads.

    `for_phrases` keeps "k40" and "node.js" whole, and gives an empty token for each gap between phrases.
    """
    return (_PHRASE_TOKEN if for_phrases else _TOKEN).findall(folded)


def stable_hash(term: str) -> int:
    """The same in every process, unlike `hash`."""
    return crc32(term.encode("utf-8", "replace"))


def stable_hashes(terms: Iterable[str]) -> Iterator[int]:
    """`stable_hash` of each, without the cost of a Python call apiece."""
    return map(crc32, map(str.encode, terms, repeat("utf-8"), repeat("replace")))
