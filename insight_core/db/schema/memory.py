"""Memories. All layers share one table, so that one rule scopes them and one deletion erases them."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Index, Integer, Table, Text

from insight_core.db.schema.base import metadata

# `memory.model.Memory` explains the columns.
memories = Table(
    "memories",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("bot_id", Text, nullable=False),
    Column("scope", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("layer", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("topic", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("affect", Integer, nullable=False),
    Column("pinned", Boolean, nullable=False),
    Column("time", Double, nullable=False),
    Column("closed_at", Double),
    Column("superseded_by", Integer),
    Column("attributes", JSON, nullable=False),
    Index("memories_by_place", "bot_id", "scope", "place", "layer", "time"),
    Index("memories_by_author", "author", "bot_id", "scope", "layer"),
    Index("memories_by_subject", "subject", "layer", "topic", "time"),
    sqlite_autoincrement=True,  # an erased memory's id must never name another
)

# The messages that a memory came from, directly or through the memories that it sums up.
memory_sources = Table(
    "memory_sources",
    metadata,
    Column("memory_id", ForeignKey("memories.id", ondelete="CASCADE"), primary_key=True),
    Column("chat_id", Integer, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("user_id", Text, primary_key=True),
    Index("memory_sources_by_message", "chat_id", "seq"),
    Index("memory_sources_by_user", "user_id"),
)

# The accounts that the operator has linked as one person.
identities = Table(
    "identities",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("person", Text, nullable=False, index=True),
)
