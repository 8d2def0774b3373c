"""Exposures, their counts by group-day, and the breakers."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Index, Integer, Table, Text

from insight_core.db.schema.base import metadata

exposures = Table(
    "exposures",
    metadata,
    Column("turn_id", Text, primary_key=True),
    Column("chat_id", ForeignKey("chats.id"), nullable=False),
    Column("bot_id", Text, nullable=False),
    Column("user_id", Text, nullable=False),
    Column("day", Text, nullable=False),
    Column("control", Boolean, nullable=False),
    Column("injection_types", JSON, nullable=False),
    Column("source_ids", JSON, nullable=False),
    Column("delivery_source", Text, nullable=False),
    Column("delivered_at", Double, nullable=False),
    Column("after_seq", BigInteger, nullable=False),  # the chat's newest message when it was recorded
    Column("resumed_at", Double, nullable=False),  # the latest resume before it, of its group or the fleet
    Column("outcome", Text),  # null until it is settled
    Column("cause", Text),
    Index("exposures_by_outcome", "outcome", "delivered_at"),
    Index("exposures_by_chat", "chat_id", "bot_id", "delivered_at"),
    Index("exposures_by_source", "chat_id", "bot_id", "delivery_source", "delivered_at"),
)

exposure_bubbles = Table(
    "exposure_bubbles",
    metadata,
    Column("turn_id", ForeignKey("exposures.turn_id", ondelete="CASCADE"), primary_key=True),
    Column("message_id", Text, primary_key=True),
    Column("position", Integer, nullable=False),
    Index("bubbles_by_message", "message_id"),
    sqlite_with_rowid=False,
)

# All that verdicts read. A resume splits its day in two rows, so that the count can start afresh.
exposure_days = Table(
    "exposure_days",
    metadata,
    Column("chat_id", ForeignKey("chats.id"), primary_key=True),
    Column("day", Text, primary_key=True),
    Column("control", Boolean, primary_key=True),
    Column("resumed_at", Double, primary_key=True),
    Column("turns", Integer, nullable=False),
    Column("follow_ups", Integer, nullable=False),
    Column("negatives", Integer, nullable=False),
    Index("exposure_days_by_day", "day", "chat_id"),
    sqlite_with_rowid=False,
)

# One row for each chat that has had an exposure, and one for the fleet; see `breakers.Breaker`.
breakers = Table(
    "breakers",
    metadata,
    Column("scope", Integer, primary_key=True, autoincrement=False),
    Column("resumed_at", Double, nullable=False, server_default="0"),
    Column("tripped_at", Double),
    Column("reason", Text),
    Column("revision", BigInteger, nullable=False, server_default="0"),
    Column("judged_revision", BigInteger, nullable=False, server_default="0"),
)
