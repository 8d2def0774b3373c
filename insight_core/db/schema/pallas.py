"""How far Pallas-Bot's `message` table has been read. A source is a digest of the database's address."""

from sqlalchemy import BigInteger, Column, Double, Table, Text

from insight_core.db.schema.base import metadata

pallas_cursors = Table(
    "pallas_cursors",
    metadata,
    Column("source", Text, primary_key=True),
    Column("last_id", BigInteger, nullable=False),
)

# Ids behind the cursor that had no row. Most never will, but a slow transaction may yet commit one.
pallas_gaps = Table(
    "pallas_gaps",
    metadata,
    Column("source", Text, primary_key=True),
    Column("first_id", BigInteger, primary_key=True),
    Column("last_id", BigInteger, nullable=False),
    Column("noticed_at", Double, nullable=False),
    Column("next_transaction", BigInteger, nullable=False),  # the source's, when it was noticed
)
