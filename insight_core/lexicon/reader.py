"""A group's lexicon at run time."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from insight_core.base.materialized import Watched, read_document
from insight_core.base.safety import SafetyFilter
from insight_core.base.templates import template
from insight_core.base.text import PLACEHOLDER, fold, one_line, stands_in
from insight_core.lexicon.documents import LEXICON_FILE, LexiconDocument

_MOST_TRENDS = 20
_MOST_EXPLAINED = 4


@dataclass(frozen=True, slots=True)
class Term:
    term: str
    meaning: str


@dataclass(frozen=True, slots=True)
class _Loaded:
    """Only what a turn needs, since a thousand groups stay loaded."""

    trends: dict[str, int]  # when each ends, the longest-lived first
    meanings: dict[str, str]


_NOTHING = _Loaded({}, {})


class Lexicon:
    def __init__(self, folder: Path) -> None:
        self._file = Watched(folder / LEXICON_FILE, _load, check_every=0)

    @property
    def problem(self) -> str | None:
        """Why the file could not be read when it was last needed."""
        return self._file.problem

    def trending(self, now: float) -> Collection[str]:
        """Folded terms."""
        return [term for term, until in self._current().trends.items() if now < until]

    def explained(self, text: str, safety: SafetyFilter) -> list[Term]:
        """The known slang in a message. The blocklist may have grown since the file was written."""
        meanings = self._current().meanings
        found = (Term(term, meanings[term]) for term in _used_in(text, meanings))
        safe = (
            each
            for each in found
            if not (safety.learning_hazard(each.term) or safety.learning_hazard(each.meaning))
        )
        return list(islice(safe, _MOST_EXPLAINED))

    def _current(self) -> _Loaded:
        return self._file.get() or _NOTHING


def render_slang(terms: Sequence[Term]) -> str:
    return template("insight_core.lexicon", "slang.j2").render(terms=terms).strip() if terms else ""


def _used_in(text: str, terms: Collection[str]) -> Iterator[str]:
    folded = one_line(fold(PLACEHOLDER.sub(" ", text))) if terms else ""
    return (term for term in terms if stands_in(term, folded))


def _load(path: Path) -> _Loaded:
    terms = [each for each in read_document(path, LexiconDocument).terms if each.term]
    ends = {each.term: each.trending_until for each in terms if each.trending_until}
    return _Loaded(
        {term: ends[term] for term in sorted(ends, key=lambda term: -ends[term])[:_MOST_TRENDS]},
        {each.term: each.meaning for each in terms if each.meaning},
    )
