"""The conversations that the bot has opened."""

from sqlalchemy import BigInteger, Column, Double, ForeignKey, Integer, Table

from insight_core.db.schema.base import metadata

openings = Table(
    "openings",
    metadata,
    Column("chat_id", ForeignKey("chats.id", ondelete="CASCADE"), primary_key=True),
    Column("time", Double, primary_key=True),
    Column("memory_id", Integer, nullable=False),  # what it was about, which is never raised again
    Column("after_seq", BigInteger),  # the chat's last message before it; null if nothing went out
)
