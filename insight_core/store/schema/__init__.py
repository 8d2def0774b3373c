"""The tables, one module a subject. A change here needs a migration in `migrations/versions`."""

from insight_core.store.schema import chat, erasure, experiment, lexicon, llm, memory, recall, review, style
from insight_core.store.schema.base import metadata

__all__ = [
    "chat",
    "erasure",
    "experiment",
    "lexicon",
    "llm",
    "memory",
    "metadata",
    "recall",
    "review",
    "style",
]
