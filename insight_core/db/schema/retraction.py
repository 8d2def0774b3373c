"""Recalled messages. Rows hold ids and times, never words."""

from sqlalchemy import BigInteger, Column, Integer, Table, Text

from insight_core.db.schema.base import metadata

# `db.retractions.Retraction` explains the columns.
retractions = Table(
    "retractions",
    metadata,
    Column("chat_key", Text, primary_key=True),
    Column("time", BigInteger, primary_key=True),
    Column("bot_id", Text, primary_key=True),
    Column("message_id", Text, primary_key=True),
    Column("said_at", BigInteger),
    Column("pin_id", Integer),
    sqlite_with_rowid=False,
)

# Messages that are blank, while what was learned from them has yet to go.
withdrawals = Table(
    "withdrawals",
    metadata,
    Column("chat_id", Integer, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)
