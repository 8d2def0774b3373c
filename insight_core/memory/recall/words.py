"""A text as terms, and how much each says of its subject."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from importlib.resources import files

from Stemmer import Stemmer

from insight_core.messages.text import PLACEHOLDER, bigrams, fold, terms

_LISTS = tomllib.loads(files(__package__).joinpath("common_words.toml").read_text(encoding="utf-8"))
_GRAMMAR = frozenset(_LISTS["english"].split())
_PARTICLES = _LISTS["chinese_particles"]
_LIGHT = frozenset("".join(_LISTS["chinese_light"].split()))
_CHINESE = re.compile(r"[\u3400-\u9fff]+")
_BETWEEN_PHRASES = re.compile("|".join([*_LISTS["chinese_everyday"].split(), f"[{_PARTICLES}]"]))


@lru_cache(50_000)
def _stem(word: str) -> str:
    # A stemmer must not be shared between threads.
    return str(Stemmer("english", 0).stemWord(word.partition("'")[0]))


_EVERYDAY = frozenset(map(_stem, _LISTS["english_everyday"].split()))


def counted_terms(text: str) -> Counter[str]:
    """Stems of words, and Chinese characters and bigrams."""
    folded = PLACEHOLDER.sub(" ", fold(text))
    counts = Counter(_stems(folded))
    for phrase in _phrases(folded):
        counts.update(phrase)
        counts.update(bigrams(phrase))
    return counts


def key_terms(text: str) -> set[str]:
    """The terms that could name a subject."""
    folded = PLACEHOLDER.sub(" ", fold(text))
    keys = {stem for stem in _stems(folded) if stem not in _EVERYDAY and len(stem) > 1}
    for phrase in _phrases(folded):
        keys.update(pair for pair in bigrams(phrase) if not _LIGHT.issuperset(pair))
        if len(solid := [each for each in phrase if each not in _LIGHT]) == 1:
            keys.update(solid)
    return keys


def _stems(folded: str) -> Iterator[str]:
    words = terms(_CHINESE.sub(" ", folded).replace("’", "'"))
    return (_stem(word) for word in words if word not in _GRAMMAR and word.partition("'")[0] not in _GRAMMAR)


def _phrases(folded: str) -> list[str]:
    return _CHINESE.findall(_BETWEEN_PHRASES.sub(" ", folded))
