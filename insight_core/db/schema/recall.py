"""What recall keeps beside the memories: which of them changed, and their vectors."""

from sqlalchemy import BigInteger, Column, ForeignKey, LargeBinary, Table, Text

from insight_core.db.schema.base import metadata

# Counts of writes and of deletions. A writer holds the row until it commits, so counts appear in order.
event_counters = Table(
    "event_counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", BigInteger, nullable=False),
)

# The count of writes when an event was last written.
event_revisions = Table(
    "event_revisions",
    metadata,
    Column("memory_id", ForeignKey("memories.id", ondelete="CASCADE"), primary_key=True),
    Column("revision", BigInteger, nullable=False, index=True),
)

memory_vectors = Table(
    "memory_vectors",
    metadata,
    Column("memory_id", ForeignKey("memories.id", ondelete="CASCADE"), primary_key=True),
    Column("model", Text, primary_key=True),
    Column("checksum", BigInteger, nullable=False),  # of the text that was embedded, which a merge may change
    Column("vector", LargeBinary, nullable=False),
)
