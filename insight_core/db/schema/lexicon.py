"""What the LLM said about each group's terms."""

from sqlalchemy import BigInteger, Column, ForeignKey, ForeignKeyConstraint, Integer, Table, Text

from insight_core.db.schema.base import metadata

glosses = Table(
    "glosses",
    metadata,
    Column("chat_id", ForeignKey("chats.id"), primary_key=True),
    Column("term", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("meaning", Text),
    sqlite_with_rowid=False,
)

# The messages that the LLM was shown.
gloss_sources = Table(
    "gloss_sources",
    metadata,
    Column("chat_id", Integer, primary_key=True),
    Column("term", Text, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    ForeignKeyConstraint(["chat_id", "term"], ["glosses.chat_id", "glosses.term"], ondelete="CASCADE"),
    sqlite_with_rowid=False,
)

lexicon_progress = Table(
    "lexicon_progress",
    metadata,
    Column("chat_id", ForeignKey("chats.id"), primary_key=True),
    Column("asked_seq", BigInteger, nullable=False, server_default="0"),  # at the last call
    Column("replayed_seq", BigInteger, nullable=False, server_default="0"),  # at a replay's last count
)
