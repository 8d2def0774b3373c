"""Pairs, labels and the progress of learning."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    Table,
    Text,
)

from insight_core.db.schema.base import metadata

pairs = Table(
    "pairs",
    metadata,
    Column("chat_id", Integer, primary_key=True),
    Column("reply_seq", BigInteger, primary_key=True),
    Column("trigger_seq", BigInteger, nullable=False),
    Column("time", BigInteger, nullable=False),  # of the reply
    Column("trigger_id", Text, nullable=False),
    Column("reply_id", Text, nullable=False),
    Column("trigger_user_id", Text, nullable=False),
    Column("reply_user_id", Text, nullable=False),
    Column("trigger_text", Text, nullable=False),
    Column("reply_text", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("quoted", Boolean, nullable=False),
    Column("confidence", Double, nullable=False),
    Column("score", Double, nullable=False),
    Column("pooled_at", BigInteger, nullable=False),
    Column("state", Text, nullable=False),
    Column("misses", Integer, nullable=False, server_default="0"),  # answers that left it out
    Column("is_reply_pair", Boolean),
    Column("transferable", Boolean),
    Column("action", Text),
    Column("relation", Text),
    Column("form", Text),
    Column("intensity", Text),
    Column("labeller", Text),
    Column("model", Text),
    Column("prompt_hash", Text),
    Column("certainty", Double, nullable=False, server_default="1"),
    ForeignKeyConstraint(["chat_id", "reply_seq"], ["messages.chat_id", "messages.seq"], ondelete="CASCADE"),
    ForeignKeyConstraint(
        ["chat_id", "trigger_seq"], ["messages.chat_id", "messages.seq"], ondelete="CASCADE"
    ),
    Index("pairs_by_state", "chat_id", "state", "time"),
    Index("pairs_by_time", "chat_id", "time"),
    Index("pairs_by_trigger", "chat_id", "trigger_seq"),
    sqlite_with_rowid=False,
)

# How far learning has come in each group; `progress.Progress` explains the columns.
progress = Table(
    "progress",
    metadata,
    Column("chat_id", ForeignKey("chats.id"), primary_key=True),
    Column("paired_seq", BigInteger, nullable=False, server_default="0"),
    Column("refreshed_seq", BigInteger, nullable=False, server_default="0"),
    Column("swept_seq", BigInteger, nullable=False, server_default="0"),
    Column("revision", BigInteger, nullable=False, server_default="0"),
    Column("swept_revision", BigInteger, nullable=False, server_default="0"),
    Column("swept_settings", Text, nullable=False, server_default=""),
    Column("swept_at", Double, nullable=False, server_default="0"),
    Column("served_at", Double, nullable=False, server_default="0"),
    Column("funnel", JSON, nullable=False, server_default="{}"),
    Column("holdup", Text),
    Column("failure", Text),
    Column("retry", Text),
    Column("reports", JSON, nullable=False, server_default="{}"),
    Column("failing_checks", JSON, nullable=False, server_default="[]"),
    Column("read_back_time", BigInteger),
    Column("read_back_seq", BigInteger),
)
