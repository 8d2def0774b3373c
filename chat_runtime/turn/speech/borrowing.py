"""Whether a reply takes an example's words or facts, where it should have taken only its manner."""

from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import partial
from itertools import groupby, pairwise

from insight_core.base.text import fold, squeeze, tokens
from insight_core.lexicon.background import Familiarity, familiarity
from insight_core.style.local.labeller import LocalLabeller
from insight_core.style.similarity import without_fillers

type _Words = list[str]  # Latin words, numbers and single Chinese characters

_ALWAYS_STOCK, _LONGEST_STOCK = 4, 7  # words
_STOCK_SPECIFICITY = 0.3  # "我也这么觉得" is below it
_FACT_SPECIFICITY = 0.45  # "台北" is above it
_WHOLE = 0.8  # of a line's words


class Borrowing:
    def __init__(self, lines: Iterable[str], known: Iterable[str]) -> None:
        """`lines` are the examples' triggers and replies. What is `known` from elsewhere may be said."""
        self._known = {piece for text in known for piece in _pieces(_words(text))}
        examples = [_words(line) for line in lines]
        self._lines = [each for each in examples if not (_is_stock(each) or self._is_known(each))]
        self._borrowable = {piece for each in examples for piece in _pieces(each)} - self._known

    def found_in(self, text: str) -> bool:
        words = _words(text)
        return any(map(partial(_holds, words), self._lines)) or any(map(_is_fact, self._stretches(words)))

    def _is_known(self, words: _Words) -> bool:
        return self._known.issuperset(_pieces(words))

    def _stretches(self, words: _Words) -> Iterator[_Words]:
        """What only an example can have told it."""
        yield from ([word] for word in words if len(word) > 1 and (word,) in self._borrowable)
        for is_borrowed, run in groupby(pairwise(words), self._borrowable.__contains__):
            if is_borrowed:
                first, *rest = run
                yield [*first, *(word for _, word in rest)]


def _words(text: str) -> _Words:
    return [word for word in tokens(without_fillers(fold(text))) if squeeze(word)]


def _pieces(words: _Words) -> list[tuple[str, ...]]:
    return [*zip(words, strict=True), *pairwise(words)]


def _holds(words: _Words, line: _Words) -> bool:
    shared = SequenceMatcher(None, line, words, autojunk=False).get_matching_blocks()
    return sum(block.size for block in shared if block.size > 1) >= _WHOLE * len(line)


def _is_stock(words: _Words) -> bool:
    """Anyone might say it. So short a line can still hold a fact."""
    if len(words) <= _ALWAYS_STOCK:
        return True
    return len(words) <= _LONGEST_STOCK and _specificity(words) < _STOCK_SPECIFICITY


def _is_fact(words: _Words) -> bool:
    if any(word.isdigit() for word in words):
        return True
    # Everyday English among Chinese is a manner.
    rare = [word for word in words if len(word) == 1 or familiarity(word) < Familiarity.EVERYDAY]
    return _specificity(rare) >= _FACT_SPECIFICITY


def _specificity(words: _Words) -> float:
    text = "".join(f" {word} " if word.isascii() else word for word in words)
    return LocalLabeller.shipped().weights.vocabulary.specificity(text)
