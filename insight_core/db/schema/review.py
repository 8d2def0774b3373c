"""What the operator has decided about a group's learned style."""

from sqlalchemy import Column, ForeignKey, Table, Text

from insight_core.db.schema.base import metadata

# No key points at a pair: a ruling outlives the example that prompted it.
rulings = Table(
    "rulings",
    metadata,
    Column("chat_id", ForeignKey("chats.id"), primary_key=True),
    Column("kind", Text, primary_key=True),  # `rulings.Ruling` says what each kind's subject is
    Column("subject", Text, primary_key=True),
    sqlite_with_rowid=False,
)
