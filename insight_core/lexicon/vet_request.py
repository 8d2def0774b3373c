"""The request that has terms vetted and explained, and reading its answer."""

import json
from collections.abc import Callable, Sequence

from insight_core.base.errors import UnusableAnswer
from insight_core.base.templates import template
from insight_core.base.text import fold, one_line
from insight_core.db.lexicon import Gloss
from insight_core.lexicon.building import witnesses
from insight_core.lexicon.finding import Finding
from insight_core.lexicon.tokens import MENTION
from insight_core.llm import Prompt, json_object
from insight_core.models.terms import Kind

_TOKENS_PER_TERM = 128
_AROUND = 40  # characters on each side of a use
_LONGEST_MEANING = 160


def vet_prompt(batch: Sequence[Finding]) -> Prompt:
    terms = [
        {"term": each.term, "uses": [_excerpt(line.text, each.term) for line in witnesses(each.uses)]}
        for each in batch
    ]
    return Prompt(
        template("insight_core.lexicon", "vet.txt").render(),
        json.dumps({"terms": terms}, ensure_ascii=False),
        max_tokens=_TOKENS_PER_TERM * len(batch),
        json=True,
    )


def read_answer(answer: str, batch: Sequence[Finding], may_tell: Callable[[str], bool]) -> list[Gloss]:
    """A term that the answer skips gets no gloss. Slang with no usable meaning is unclear."""
    items = json_object(answer).get("terms")
    if not isinstance(items, list):
        raise UnusableAnswer("the answer has no list of terms")
    by_term = {fold(str(item.get("term"))): item for item in items if isinstance(item, dict)}
    found = []
    for finding in batch:
        item = by_term.get(finding.term, {})
        if kind := Kind.__members__.get(str(item.get("kind")).strip().upper()):
            meaning = _meaning(item.get("meaning"), may_tell) if kind is Kind.SLANG else None
            kind = Kind.UNCLEAR if kind is Kind.SLANG and not meaning else kind
            sources = {line.seq: line.message_id for line in witnesses(finding.uses)}
            found.append(Gloss(finding.term, kind, meaning, sources))
    return found


def _meaning(value: object, may_tell: Callable[[str], bool]) -> str | None:
    text = one_line(value) if isinstance(value, str) else ""
    return text if 0 < len(text) <= _LONGEST_MEANING and text.isprintable() and may_tell(text) else None


def _excerpt(text: str, term: str) -> str:
    folded = one_line(MENTION.sub("", fold(text)))
    start = max(0, folded.find(term))
    return folded[max(0, start - _AROUND) : start + len(term) + _AROUND]
