"""How far each bot has read each chat for memories."""

from sqlalchemy import BigInteger, Column, Double, ForeignKey, Table, Text

from insight_core.db.schema.base import metadata

# `store.extraction.Bookmark` explains the columns.
bookmarks = Table(
    "bookmarks",
    metadata,
    Column("chat_id", ForeignKey("chats.id", ondelete="CASCADE"), primary_key=True),
    Column("bot_id", Text, primary_key=True),
    Column("first_seq", BigInteger, nullable=False),
    Column("live_seq", BigInteger, nullable=False),
    Column("history_seq", BigInteger, nullable=False),
    Column("served_at", Double, nullable=False),
)
