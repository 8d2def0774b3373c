"""Finding the learned triggers that resemble a message."""

import re
from collections.abc import Iterable, Sequence
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from insight_core.base.text import PLACEHOLDER, chinese_runs, fold, words

PARTICLES = "啊呀啦吧嘛呢哦噢喔哇呐哟"  # they end a clause and change only its tone

_EMOJI = re.compile("[\U0001f300-\U0001faff\u2600-\u27bf]")
_DRAWN_OUT = re.compile(r"(.)\1{2,}")
# A group's few hundred triggers are too few to show which words say little, so those are listed.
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


def term_weights(text: str) -> dict[str, float]:
    """A unit vector over words, Chinese characters and their bigrams."""
    weights: dict[str, float] = {}
    folded = _DRAWN_OUT.sub(r"\1\1", fold(PLACEHOLDER.sub(" ", text[:_MAX_QUERY_LENGTH])))
    for word in words(folded) + _EMOJI.findall(folded):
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
    length = sqrt(sum(weight * weight for weight in weights.values()))
    return {term: weight / length for term, weight in weights.items()}


class TextIndex:
    """An inverted index in flat arrays, so that a thousand of them fit in memory."""

    def __init__(self, texts: Sequence[str]) -> None:
        # Most of a pattern's triggers are also those of pairs, so each distinct text is indexed once.
        distinct = {text: number for number, text in enumerate(dict.fromkeys(texts))}
        vectors = [term_weights(text) for text in distinct]
        hashes = _hashes(term for vector in vectors for term in vector)
        order = np.argsort(hashes)
        self._size = len(distinct)
        self._hashes = hashes[order]
        numbers = np.arange(self._size, dtype=np.min_scalar_type(self._size))
        self._numbers = numbers[[distinct[text] for text in texts]]
        self._texts = numbers.repeat([len(vector) for vector in vectors])[order]
        self._weights = np.array([w for vector in vectors for w in vector.values()], dtype=np.float32)[order]

    def similarities(self, text: str) -> NDArray[np.float64]:
        """The cosine between `text` and each indexed text."""
        query = term_weights(text)
        hashes = _hashes(query)
        starts = self._hashes.searchsorted(hashes)
        counts = self._hashes.searchsorted(hashes, "right") - starts
        # Every term's range of postings, laid end to end.
        postings = (starts - counts.cumsum() + counts).repeat(counts) + np.arange(counts.sum())
        products = self._weights[postings] * np.array(list(query.values())).repeat(counts)
        scores = np.bincount(self._texts[postings], products, self._size)
        return np.asarray(scores[self._numbers], dtype=np.float64)


def _hashes(terms: Iterable[str]) -> NDArray[np.int32]:
    return np.array([hash(term) for term in terms], dtype=np.int64).astype(np.int32)


def cosine(first: dict[str, float], second: dict[str, float]) -> float:
    return sum(weight * second.get(term, 0) for term, weight in first.items())
