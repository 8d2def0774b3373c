"""lexicon.json."""

from typing import Literal

from insight_core.base.materialized import Document
from insight_core.models.terms import Kind

LEXICON_FILE = "lexicon.json"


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
