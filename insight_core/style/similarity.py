"""Finding the learned triggers that resemble a message."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import filterfalse
from math import log, sqrt

import numpy as np
from numpy.typing import NDArray

from insight_core.base.text import (
    CHINESE,
    EMOTICON,
    PLACEHOLDER,
    RECENT_TEXTS,
    chinese_runs,
    fold,
    terms,
    words,
)

PARTICLES = "啊呀啦吧嘛呢哦噢喔哇呐哟"  # they end a clause and change only its tone

_EMOJI = re.compile("[\U0001f300-\U0001faff\u2600-\u27bf]")
_DRAWN_OUT = re.compile(r"(.)\1{2,}")
# Laughs, interjections and faces. Placeholders such as "[图片]" have the form of a face.
_FILLER = re.compile(
    rf"[{PARTICLES}哈呵嘿嘻嗯哎诶欸唉呃喵呜囧耶啰咧齁]+|笑死我?了?|[卧我][槽草]|(?<![{CHINESE}])[草额恩啧](?![{CHINESE}])|{EMOTICON}"
    r"|(?<![a-z0-9])(?:x+d+|h{2,}|w+|a?(?:h[ae]){2,}h?|lo+l|lmf?ao|rofl|23{2,}|6{2,}|orz|otz|q[aw_]?q+"
    r"|e+m+|h+m+|u+[mh]+|o+h*|a+h+|wow|ok(?:ay)?)(?![a-z0-9])"
)
# Pairs that name a member are not learned, so this need only know a name by its form.
_NAME_OR_LINK = re.compile(
    rf"https?://[!-~]+|@[^\s@,:]{{1,20}}(?=[\s,:]|$)|^[a-z][^\s,:{CHINESE}]{{2,31}}:(?!\S)|(?:[a-z_]{{4,}}|群友)\d{{3,}}"
)
# A young group has too few triggers to show which words say little, so those are listed.
_SLIGHT_CHARACTERS = frozenset(
    "的地得了着过啊呀啦吧吗嘛呢哦噢喔哇呐哎诶欸嗯哈我你他她它咱们这那哪个些是有在也都就还又才很太真好挺么什怎样"
    "一不没要会能可以和跟与给把被到去来上下里说看想天今明昨现点儿子人大家为感觉"
)
_SLIGHT_WORDS = frozenset(
    """a about all am an and any anyone are as at be been but by can could did do does for from get got
    had has have he here how i i'm i've if im in is it it's its just know like me my no not now of on
    one or our out really she so some that that's the their them then there they think this to too up
    us very was we were what when where which who why will with would you you're your""".split()  # noqa: SIM905
)
_SLIGHT = 0.25
_MAX_QUERY_LENGTH = 500
_SUBJECT_WITHIN = 60  # characters
_SUBSTANCE = 0.3  # added to each squared length, so that a text which says next to nothing resembles nothing
_UNSEEN_TEXTS = 200  # keeps a word from looking common among a handful of texts
_LEVELS = 255  # a stored weight takes a byte
_ALIKE = 0.7


@lru_cache(RECENT_TEXTS)
def term_weights(text: str) -> Mapping[str, float]:
    """A unit vector over words, Chinese characters and their bigrams."""
    folded = fold(PLACEHOLDER.sub(" ", text[:_MAX_QUERY_LENGTH]))
    weights = _weights(folded) | dict.fromkeys(_EMOJI.findall(folded), 1.0)
    length = sqrt(sum(weight * weight for weight in weights.values()))
    return {term: weight / length for term, weight in weights.items()}


def without_fillers(folded: str) -> str:
    return _FILLER.sub(" ", folded)


def subject_weights(text: str) -> dict[str, float]:
    """What a text is about. Fillers, names, links and placeholders are no part of that."""
    weights = _weights(without_fillers(_NAME_OR_LINK.sub(" ", fold(text[:_SUBJECT_WITHIN]))))
    return {term: weight for term, weight in weights.items() if weight >= _SLIGHT}


def _weights(folded: str) -> dict[str, float]:
    weights: dict[str, float] = {}
    folded = _DRAWN_OUT.sub(r"\1\1", folded)
    for word in words(folded):
        stem = word.removesuffix("s") if len(word) > 3 else word
        weights[stem] = _SLIGHT if word in _SLIGHT_WORDS else 1.0
    for run in chinese_runs(folded):
        before, weight_before = "", 0.0
        for character in run:
            weight = _SLIGHT if character in _SLIGHT_CHARACTERS else 1.0
            weights[character] = 0.7 * weight
            if before:
                weights[before + character] = sqrt(weight * weight_before)
            before, weight_before = character, weight
    return weights


def alike(first: str, second: str) -> bool:
    """Whether two lines say the same, give or take a particle."""
    return like_any(first, [second])


def like_any(line: str, others: Iterable[str]) -> bool:
    ours = _wording(line)
    sharing = filterfalse(ours.isdisjoint, map(_wording, others))
    return any(2 * len(ours & theirs) >= _ALIKE * (len(ours) + len(theirs)) for theirs in sharing)


@lru_cache(1024)
def _wording(text: str) -> frozenset[str]:
    folded = fold(text)
    return frozenset(terms(without_fillers(folded)) or terms(folded) or [folded])


class TextIndex:
    """An inverted index of subjects in flat arrays, so that a thousand of them fit in memory.

    A term counts for less the more texts hold it, which takes care of a group's own fillers.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        # Most of a pattern's triggers are also those of pairs, so each distinct text is indexed once.
        distinct = {text: number for number, text in enumerate(dict.fromkeys(texts))}
        vectors = [subject_weights(text) for text in distinct]
        self._size = len(distinct)
        numbers = np.arange(self._size, dtype=np.min_scalar_type(self._size))
        self._numbers = numbers[[distinct[text] for text in texts]]
        hashes = _hashes(term for vector in vectors for term in vector)
        order = np.argsort(hashes)
        self._hashes = hashes[order]
        self._texts = numbers.repeat([len(vector) for vector in vectors])[order]
        _, counts = np.unique(self._hashes, return_counts=True)
        weights = np.array([each for vector in vectors for each in vector.values()])[order]
        weights *= self._rarity(counts).repeat(counts)
        lengths = np.sqrt(np.bincount(self._texts, weights * weights, self._size) + _SUBSTANCE)
        self._weights = np.rint(_LEVELS * weights / lengths[self._texts]).astype(np.uint8)

    def similarities(self, text: str) -> NDArray[np.float64]:
        """From 0 to 1, between `text` and each indexed text."""
        query = subject_weights(text)
        hashes = _hashes(query)
        starts, ends = self._hashes.searchsorted(hashes), self._hashes.searchsorted(hashes, "right")
        counts = ends - starts
        weights = self._rarity(counts) * list(query.values())
        weights /= _LEVELS * sqrt(weights @ weights + _SUBSTANCE)
        # Every term's range of postings, laid end to end.
        postings = (ends - counts.cumsum()).repeat(counts)
        postings += np.arange(len(postings))
        products = self._weights.take(postings) * weights.repeat(counts)
        scores = np.bincount(self._texts.take(postings), products, self._size)
        return np.asarray(scores.take(self._numbers), dtype=np.float64)

    def _rarity(self, counts: NDArray[np.intp]) -> NDArray[np.float64]:
        rarity: NDArray[np.float64] = 1 - np.log(np.maximum(counts, 1)) / log(self._size + _UNSEEN_TEXTS)
        return rarity


def _hashes(terms: Iterable[str]) -> NDArray[np.int32]:
    return np.fromiter(map(hash, terms), np.int64).astype(np.int32)


def cosine(first: Mapping[str, float], second: Mapping[str, float]) -> float:
    return sum(weight * second.get(term, 0) for term, weight in first.items())
