"""Why the bot spoke, or did not. Rows hold numbers and ids, never chat text."""

from sqlalchemy import JSON, BigInteger, Column, Double, ForeignKey, Index, Integer, Table, Text

from insight_core.db.schema.base import metadata

# `store.decisions.Decision` explains the columns.
decisions = Table(
    "decisions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("chat_id", ForeignKey("chats.id", ondelete="CASCADE"), nullable=False),
    Column("time", Double, nullable=False),
    Column("bot_id", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("turn_id", Text),
    Column("topic", BigInteger),
    Column("summary_id", Integer),
    Column("message_seqs", JSON, nullable=False),
    Column("scores", JSON, nullable=False),
    Column("keywords", JSON, nullable=False),
    Column("source_ids", JSON, nullable=False),
    Column("memory_ids", JSON, nullable=False),
    Column("reply_ids", JSON, nullable=False),
    Column("removed", JSON, nullable=False, server_default="[]"),
    Index("decisions_by_chat", "chat_id", "id"),
    Index("decisions_by_kind", "chat_id", "kind", "time"),
)
