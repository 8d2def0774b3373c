"""A text as terms, and how much each says of its subject."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from importlib.resources import files

from Stemmer import Stemmer

from insight_core.base.text import bigrams, chinese_runs, fold, words

_LISTS = tomllib.loads(files(__package__).joinpath("common_words.toml").read_text(encoding="utf-8"))
_GRAMMAR = frozenset(_LISTS["english"].split())
_PARTICLES = _LISTS["chinese_particles"]
_LIGHT = frozenset("".join(_LISTS["chinese_light"].split()))
_SUBJECTS = frozenset("".join(_LISTS["chinese_subjects"].split()))
_BETWEEN_WORDS = re.compile(f"[{''.join(_LIGHT)}]")
_STICKER = re.compile(r"\[[^\[\]\s]{1,5}\]")  # [图片], [呲牙]
_EXCEPTION = "|".join(_LISTS["chinese_exceptions"].split())
_BETWEEN_PHRASES = re.compile(
    "|".join([f"({_EXCEPTION})", *_LISTS["chinese_everyday"].split(), f"[{_PARTICLES}]"])
)
_PERSONAL_WORDS = frozenset(_LISTS["personal"].split())
_SHORT_QUESTION = 20  # characters
_REMINDER = re.compile(
    r"记得|记不记|来着|[我你](?:[跟和给][我你])?[说提讲聊]过|\b(?:remember|recall|remind me|told you)\b"
)
_QUESTION = re.compile(r"[?吗啥哪谁]|什么|多少|几[点号岁月个]|^(?:what|when|where|who|which|did)\b")
_PERSONAL = re.compile(r"我|上次|上回|之前|以前|那天|\b(?:i|my|we|our|last|ago|did)\b")
_MONTHS = {name: month for month, names in enumerate(_LISTS["months"]) for name in names}
# "May I" names no month.
_MONTH = re.compile(rf"(?<![a-z0-9十])({'|'.join(_MONTHS)})(?![a-z])(?<!^may)")


@lru_cache(50_000)
def _stem(word: str) -> str:
    # A stemmer must not be shared between threads.
    return str(Stemmer("english", 0).stemWord(word.partition("'")[0]))


_EVERYDAY = frozenset(map(_stem, _LISTS["english_everyday"].split()))


def counted_terms(text: str) -> Counter[str]:
    """Stems of words, and Chinese characters and bigrams."""
    folded = _STICKER.sub(" ", fold(text))
    counts = Counter(_stems(folded))
    for phrase in _phrases(folded):
        counts.update(phrase)
        counts.update(bigrams(phrase))
    counts.update(
        word for word in _PERSONAL_WORDS if word not in counts and not word.isascii() and word in folded
    )
    return counts


def key_terms(text: str) -> set[str]:
    """The terms that could name a subject."""
    folded = _STICKER.sub(" ", fold(text))
    is_personal = len(folded) <= _SHORT_QUESTION and asks_about_the_past(text)
    keys = {stem for stem in _stems(folded) if stem not in _EVERYDAY and len(stem) > 1}
    for phrase in _phrases(folded):
        keys.update(pair for pair in bigrams(phrase) if not _LIGHT.issuperset(pair))
        lone = {word for word in _BETWEEN_WORDS.split(phrase) if len(word) == 1}
        keys.update(lone if is_personal else lone & _SUBJECTS)
    if is_personal and not keys:
        keys.update(_PERSONAL_WORDS.intersection(counted_terms(text)))
    return keys


def weight(term: str) -> float:
    """A lone character means less than a word, and so does an everyday word."""
    is_light = term in _EVERYDAY or not _LIGHT.isdisjoint(term)
    return (0.6 if len(term) == 1 else 1) * (0.7 if is_light else 1)


def asks_about_the_past(text: str) -> bool:
    """Or about the speaker, of whom the bot can know only by remembering."""
    folded = fold(text)
    return bool(_REMINDER.search(folded) or (_QUESTION.search(folded) and _PERSONAL.search(folded)))


def months_named(text: str) -> list[int]:
    """January is 0."""
    return [_MONTHS[name] for name in _MONTH.findall(fold(text))]


def _stems(folded: str) -> Iterator[str]:
    found = words(folded.replace("’", "'"))
    return (_stem(word) for word in found if word not in _GRAMMAR and word.partition("'")[0] not in _GRAMMAR)


def _phrases(folded: str) -> list[str]:
    return chinese_runs(_BETWEEN_PHRASES.sub(lambda match: f" {match[1] or ''} ", folded))
