"""lexicon.json."""

from enum import StrEnum
from typing import Literal

from insight_core.materialized import Document

LEXICON_FILE = "lexicon.json"


class Kind(StrEnum):
    """What the LLM took a term for."""

    SLANG = "slang"
    UNCLEAR = "unclear"  # slang, but the messages do not show what it means
    TOPIC = "topic"  # a name or a subject, which may trend and needs no explaining
    ORDINARY = "ordinary"  # kept out of the lexicon


class Term(Document):
    term: str  # folded
    kind: Kind | None = None  # None until the LLM has seen it
    meaning: str | None = None
    uses: int = 0  # messages among those last counted
    people: int = 0
    trending_until: int | None = None
    source_ids: list[str] = []  # message ids


class LexiconDocument(Document):
    schema_version: Literal[1] = 1
    bot_id: str
    group_id: str
    terms: list[Term]  # the most striking first
