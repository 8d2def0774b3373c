"""Finding, with no dictionary, the runs of tokens that behave like words."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

from insight_core.lexicon.background import Familiarity, familiarity
from insight_core.lexicon.tokens import BREAK, Gram, is_chinese, spell

_LONGEST = 8  # tokens
_MOST_WORDS = 3
_BOUND_SHARE = 0.8  # with the same neighbour this often, a run is only part of a word
_MIN_COHESION = 25  # times as frequent as its halves would make it by chance
_FOREIGN_SHARE = 0.3


@dataclass(frozen=True, slots=True)
class Repeat:
    gram: Gram
    term: str
    messages: list[int]  # positions, in order
    loyalty: float  # at its weakest joint, the share of the rarer half's uses that are within it


class Repeats:
    def __init__(self, messages: Sequence[Gram], min_uses: int) -> None:
        self._tokens = tokens = list(chain.from_iterable(messages))
        self._ends = list(accumulate(map(len, messages)))
        self._min_uses = min_uses
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        for place, token in enumerate(tokens):
            self._places[token].append(place)
        self._places.pop(BREAK, None)
        self._counts: dict[Gram, int] = {}

    def __iter__(self) -> Iterator[Repeat]:
        """Each run that holds together, has varied neighbours and is not an everyday word."""
        level: dict[Gram, list[int]] = {
            (token,): places for token, places in self._places.items() if len(places) >= self._min_uses
        }
        while level:
            self._counts.update((gram, len(places)) for gram, places in level.items())
            longer: dict[Gram, list[int]] = {}
            for gram, places in level.items():
                extensions = self._extensions(gram, places)
                if len(gram) < (_LONGEST if is_chinese(gram[-1]) else _MOST_WORDS):
                    longer |= extensions
                is_bound = any(len(each) >= _BOUND_SHARE * len(places) for each in extensions.values())
                if not is_bound and (repeat := self._as_word(gram, places)):
                    yield repeat
            level = longer

    def is_foreign(self) -> bool:
        """Whether the group writes a language that the background does not cover."""
        uses = {token: len(places) for token, places in self._places.items() if len(places) > 1}
        strange = (token for token in uses if not is_chinese(token) and token.isalpha())
        new = sum(uses[token] for token in strange if familiarity(token) is Familiarity.NEW)
        return new > _FOREIGN_SHARE * sum(uses.values())

    def _extensions(self, gram: Gram, places: list[int]) -> dict[Gram, list[int]]:
        tokens, size = self._tokens, len(gram)
        if size == 1 and len(gram[0]) > 1 and familiarity(gram[0]) is Familiarity.GLUE:
            return {}  # no phrase worth having starts with "the"
        following: defaultdict[str, list[int]] = defaultdict(list)
        for place in places:
            following[tokens[place + size]].append(place)
        return {(*gram, token): at for token, at in following.items() if len(at) >= self._min_uses and token}

    def _as_word(self, gram: Gram, places: list[int]) -> Repeat | None:
        if len(gram) == 1 and (len(gram[0]) == 1 or not any(map(str.isalpha, gram[0]))):
            return None
        term, uses = spell(gram), len(places)
        if familiarity(term) >= Familiarity.EVERYDAY:
            return None
        loyalty = 1.0
        for joint in range(1, len(gram)):
            head, tail = self._counts[gram[:joint]], self._counts.get(gram[joint:])
            if tail is None or uses * len(self._tokens) < _MIN_COHESION * head * tail:
                return None
            loyalty = min(loyalty, uses / min(head, tail))
        before = Counter(self._tokens[place - 1] for place in places)
        if any(token and count >= _BOUND_SHARE * uses for token, count in before.items()):
            return None
        messages = dict.fromkeys(bisect_right(self._ends, place) for place in places)
        return Repeat(gram, term, list(messages), loyalty)
