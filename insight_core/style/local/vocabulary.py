"""How much a word ties a text to one subject, place or person."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from typing import Self

from insight_core.base.text import (
    EMOTICON,
    RECENT_TEXTS,
    bigrams,
    chinese_runs,
    stable_hash,
    stable_hashes,
    words,
)

UNKNOWN_WORD = 1.5  # more than a whole reply may cost
SUBJECT_BIGRAM = 0.8  # the cost that marks a brand or a term of one trade
_UNKNOWN_CHARACTER = 0.6
_SMALL_TALK = 0.06
_COMMONEST_CHARACTER = 0.07
_DEAREST_BIGRAM = 0.1  # of those that are everyday words
_PARTICLES = "吗呢吧啊呀哦噢喔嘛啦哈嗯欸诶耶哇唉哎咦呃啥咋咱挺草艹"  # rarer in subtitles than in chat
_FAR_TOO_SPECIFIC = 3.0  # summing stops here
_REPEATED = 0.35  # a word that is only taken up passes on nothing new
_LAUGHS = r"a?(?:h[ae]){2,}h?|23{2,}|6{2,}|x+d+|w{2,}|h{2,}|[o0]rz|q{2,}|qaq|[oqt]_+[oqt]|emm+"
_NOISE = re.compile(rf"{EMOTICON}|(?<![a-z0-9])(?:{_LAUGHS})(?![a-z0-9])|\(y\)|\+1\b|\\o/|\.jpg\b")
_DRAWN_OUT = re.compile(r"([a-z])\1\1")


def plain_spelling(folded: str) -> str:
    """Drop laughs and emoticons, which are never specific, and spell "sooo" as "so"."""
    return _DRAWN_OUT.sub(lambda letters: letters[1], _NOISE.sub(" ", folded))


@dataclass(frozen=True, slots=True, eq=False)  # hashed by identity, so that it can key a cache
class Vocabulary:
    """Costs of Latin words, and per character of Chinese characters and bigrams, by hash."""

    costs: Mapping[int, float]

    @classmethod
    def of(cls, costs: Mapping[str, float]) -> Self:
        return cls({stable_hash(term): cost for term, cost in costs.items()})

    def knows(self, term: str) -> bool:
        return stable_hash(term) in self.costs

    def is_small_talk(self, term: str) -> bool:
        return self.costs.get(stable_hash(term), UNKNOWN_WORD) <= _SMALL_TALK

    def specificity(self, folded: str, given: str = "") -> float:
        """Sum the costs. A text over 1 says too much to be reused. What `given` has said costs less."""
        plain = plain_spelling(folded)
        latin = words(plain)
        total = sum(_taken_up(latin, self.costs_of(latin, UNKNOWN_WORD), given))
        for run in chinese_runs(plain):
            if total > _FAR_TOO_SPECIFIC:
                break
            total += self._run_cost(run, given)
        return total

    def rare_words(self, folded: str) -> list[str]:
        """The stretches of Chinese that no everyday word accounts for: mostly names and terms."""
        found = []
        for run in chinese_runs(folded):
            alone, paired = _readings(run, self)
            in_word = [False, *(cost <= _DEAREST_BIGRAM for cost in paired), False]
            found += "".join(
                " " if before or after or cost <= _COMMONEST_CHARACTER or each in _PARTICLES else each
                for each, cost, before, after in zip(run, alone, in_word, in_word[1:], strict=False)
            ).split()
        return found

    def costs_of(self, terms: Iterable[str], unknown: float) -> list[float]:
        return list(map(self.costs.get, stable_hashes(terms), repeat(unknown)))

    def _run_cost(self, run: str, given: str) -> float:
        # With no word boundaries to go by, a character costs the least of its three readings.
        alone, paired = _readings(run, self)
        paired = _taken_up(bigrams(run), paired, given)
        cheapest = map(min, alone, [_UNKNOWN_CHARACTER, *paired], [*paired, _UNKNOWN_CHARACTER])
        return sum(cheapest) + SUBJECT_BIGRAM * paired.count(SUBJECT_BIGRAM)


@lru_cache(RECENT_TEXTS)
def _readings(run: str, vocabulary: Vocabulary) -> tuple[list[float], list[float]]:
    """The costs of its characters, and of its bigrams."""
    return vocabulary.costs_of(run, _UNKNOWN_CHARACTER), vocabulary.costs_of(bigrams(run), _UNKNOWN_CHARACTER)


def _taken_up(terms: Iterable[str], costs: list[float], given: str) -> list[float]:
    if not given:
        return costs
    return [cost * _REPEATED if term in given else cost for term, cost in zip(terms, costs, strict=True)]
